/* The server asks for other read depths than the client offered. */
#include "../../../lessons/common/depths.h"

SCENE(more_than_offered)
{
    client_connects_with((struct rdma_conn_param){0});
    server_accepts_with(&(struct rdma_conn_param){.initiator_depth = 4, .responder_resources = 2});
    show_depths(&client);
    struct ibv_mr *mr = client_lends_hello();
    server_reads(mr->addr, 6, mr->rkey);
}
