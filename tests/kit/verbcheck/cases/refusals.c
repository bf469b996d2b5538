// Calls that fail, each for one cause that verbcheck must name.
#include <arpa/inet.h>
#include <sys/mman.h>

#include "fixture.h"

#define REFUSED(call) MUST((call) != 0)

CASE(refused_registrations)
{
    enum { WRITABLE = IBV_ACCESS_LOCAL_WRITE, HUGE = 80 << 20 };
    open_ends();
    char *pages = mmap(NULL, HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(!ibv_reg_mr(a.pd, pages, 0, 0));
    MUST(!ibv_reg_mr(a.pd, pages, HUGE, 0));
    MUST(!ibv_reg_mr(a.pd, "literal", 8, WRITABLE));
    MUST(!munmap(pages + BYTES, BYTES) && !ibv_reg_mr(a.pd, pages, 2 * BYTES, WRITABLE));
}

CASE(refused_queues)
{
    struct ibv_device_attr limits;
    struct ibv_port_attr port;
    open_ends();
    REFUSED(ibv_query_port(a.context, 2, &port));
    MUST(!ibv_create_cq(a.context, 0, NULL, NULL, 0));
    MUST(!ibv_create_cq(a.context, 1, NULL, NULL, 999));
    struct ibv_qp_init_attr attr = qp_attr(&a);
    attr.qp_type = 0;
    MUST(!ibv_create_qp(a.pd, &attr));
    attr = qp_attr(&a), attr.cap.max_inline_data = 600;
    MUST(!ibv_create_qp(a.pd, &attr) && !ibv_query_device(a.context, &limits));
    attr = qp_attr(&a), attr.cap.max_send_wr = attr.cap.max_recv_wr = (uint32_t)limits.max_qp_wr;
    MUST(!ibv_create_qp(a.pd, &attr));
    REFUSED(ibv_post_recv(a.qp, &(struct ibv_recv_wr){0}, &(struct ibv_recv_wr *){NULL}));
}

CASE(refused_steps)
{
    open_ends();
    struct ibv_qp_attr attr = step_attr(IBV_QPS_RTR, &b);
    REFUSED(ibv_modify_qp(a.qp, &attr, TO_RTR));
    bring_up(&a, &b, IBV_QPS_INIT);
    attr.ah_attr.grh.sgid_index = 0;
    REFUSED(ibv_modify_qp(a.qp, &attr, TO_RTR));
    attr.ah_attr.grh.sgid_index = 9;
    REFUSED(ibv_modify_qp(a.qp, &attr, TO_RTR));
    bring_up(&a, &b, IBV_QPS_RTS);
    attr = step_attr(IBV_QPS_RTS, &b);
    REFUSED(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_AV)); // 6.12 checks only with STATE
}

CASE(bad_attribute)
{
    open_ends();
    bring_up(&a, &b, IBV_QPS_RTR);
    struct ibv_qp_attr attr = step_attr(IBV_QPS_RTS, &b);
    attr.retry_cnt = 7 + wrong;
    ibv_modify_qp(a.qp, &attr, TO_RTS); // <- bad_attribute
}

// The kernel takes the CQ for the one of the same number in the other context.
CASE(mixed_contexts)
{
    open_ends();
    struct ibv_qp_init_attr attr = qp_attr(wrong ? &b : &a);
    ibv_create_qp(a.pd, &attr); // <- mixed_contexts
}

CASE(extra_bit)
{
    open_ends();
    bring_up(&a, &b, IBV_QPS_RTR);
    struct ibv_qp_attr attr = step_attr(IBV_QPS_RTS, &b);
    int mask = TO_RTS | (wrong ? IBV_QP_PATH_MTU : IBV_QP_MIN_RNR_TIMER);
    MUST((ibv_modify_qp(a.qp, &attr, mask) != 0) == wrong); // <- extra_bit
}

CASE(refused_connections)
{
    struct rdma_cm_id *fresh;
    struct rdma_conn_param param = {.private_data = calloc(1, 60), .private_data_len = 60};
    cm_resolve();
    MUST(!rdma_create_id(a.id->channel, &fresh, NULL, RDMA_PS_TCP));
    struct sockaddr_in address = listener->route.addr.src_sin;
    address.sin_port = htons(0x5001);
    MUST(!rdma_bind_addr(fresh, (struct sockaddr *)&address));
    REFUSED(rdma_resolve_route(fresh, 100));
    MUST(!rdma_listen(fresh, 1));
    REFUSED(rdma_connect(a.id, &param));

    address.sin_port = 0x5001;
    MUST(!rdma_create_id(rdma_create_event_channel(), &fresh, NULL, RDMA_PS_TCP));
    MUST(!rdma_resolve_addr(fresh, NULL, (struct sockaddr *)&address, 2000));
    skip_event(fresh, RDMA_CM_EVENT_ADDR_RESOLVED);
    MUST(!rdma_resolve_route(fresh, 2000));
    skip_event(fresh, RDMA_CM_EVENT_ROUTE_RESOLVED);
    struct ibv_qp_init_attr attr = qp_attr(&a);
    REFUSED(rdma_create_qp(fresh, ibv_alloc_pd(open_device("rxe0")), &attr));
    MUST(!rdma_create_qp(fresh, a.pd, &attr) && !rdma_connect(fresh, NULL));
    skip_event(fresh, RDMA_CM_EVENT_REJECTED);
    REFUSED(rdma_connect(fresh, NULL));
}

CASE(accept_on_listener)
{
    MUST(!rdma_ack_cm_event(cm_request()));
    rdma_accept(wrong ? listener : b.id, &(struct rdma_conn_param){0}); // <- accept_on_listener
}

CASE(null_context)
{
    struct rdma_cm_id *id;
    MUST(!rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP));
    ibv_alloc_pd(id->verbs); // <- null_context
}

CASE(null_cq)
{
    open_ends();
    struct ibv_qp_init_attr attr = qp_attr(&a);
    attr.recv_cq = NULL;
    ibv_create_qp(a.pd, &attr); // <- null_cq
}

// The second WRITE fails. With one wr_id for both, its completion fits the first as well.
CASE(twin_ids)
{
    connect_ends();
    MUST(!WRITE(0));
    MUST(!POST(a, .wr_id = !wrong, .sg_list = ENTRY(a.local, 0, 8), .opcode = IBV_WR_RDMA_WRITE,
               .wr.rdma = {(uintptr_t)b.shared->addr + BYTES, b.shared->rkey}));
    MUST(next_wc(&a).status == IBV_WC_REM_ACCESS_ERR);
}
