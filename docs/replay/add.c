/* Lesson 0's replay: a client and a server add two numbers. One program plays both. */
#include "../../lessons/common/pitfall.h"

SCENE(add)
{
    client_connects();

    /* The server registers memory that the client may write, and makes room for one message. */
    int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
    struct ibv_mr *offered = rl_alloc_mr(server.pd, BUFFER_SIZE, access);
    post_receive(&server, BUFFER_SIZE);
    post_receive(&client, BUFFER_SIZE); /* for the sum */
    server_accepts(0);

    /* A WRITE needs the address and the rkey. The server is not told of it. */
    post_write(&client, "123", (uintptr_t)offered->addr, offered->rkey);
    show_completion(&client);

    /* A SEND lands in the server's receive, and makes a completion on both sides. */
    post_send(&client, "567");
    show_completion(&client);
    show_completion(&server);

    char sum[16];
    snprintf(sum, sizeof sum, "%ld",
             strtol(offered->addr, NULL, 10) + strtol(server.inbox, NULL, 10));
    post_send(&server, sum);
    show_completion(&server);
    show_completion(&client);
}
