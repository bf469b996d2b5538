/* Two clients of lesson 11's server on bond0. Between their connections, the bond changes links. */
#include "rdmalab.h"

static struct rdma_cm_id *connect_to(const char *host)
{
    struct rdma_cm_id *id = rl_resolve(host, 20080);
    struct ibv_qp_init_attr attr = rl_qp_attr(NULL, 1);
    rl_check_errno(rdma_create_qp(id, NULL, &attr));
    rl_check_errno(rdma_connect(id, &(struct rdma_conn_param){.retry_count = 6}));
    rl_expect_event(id->channel, RDMA_CM_EVENT_ESTABLISHED);
    return id;
}

static void add(const char *who, struct rdma_cm_id *id, uint32_t a, uint32_t b)
{
    uint32_t words[3] = {htobe32(a), htobe32(b)};
    struct ibv_mr *mr =
        rl_check_ptr(ibv_reg_mr(id->pd, words, sizeof words, IBV_ACCESS_LOCAL_WRITE));
    rl_post_recv(id->qp, mr, &words[2], sizeof *words, 0);
    rl_post_send(id->qp, mr, words, 2 * sizeof *words, 0);
    struct ibv_wc wc = rl_poll(id->send_cq);
    rl_check_wc(&wc);
    wc = rl_poll(id->recv_cq);
    rl_check_wc(&wc);
    printf("%s: %u + %u = %u\n", who, a, b, be32toh(words[2]));
    rl_check_code(ibv_dereg_mr(mr));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        rl_die("usage: %s HOST LINK", argv[0]);
    struct rdma_cm_id *old = connect_to(argv[1]);
    add("before", old, 1, 2);

    FILE *active = rl_check_ptr(fopen("/sys/class/net/bond0/bonding/active_slave", "w"));
    fputs(argv[2], active);
    rl_check_errno(fclose(active));
    rl_expect_event(old->channel, RDMA_CM_EVENT_ADDR_CHANGE);

    /* The server reads its events in order, so once it accepts, it has seen those of the change. */
    add("after", connect_to(argv[1]), 3, 4);
    return 0;
}
