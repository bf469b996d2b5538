/*
 * Runs store() of lesson 14's server one instruction at a time, and changes the request's head
 * before each of them in turn, as a client's WRITE may. Only a valid head may reach the table.
 */
#define main server_main
int main(int argc, char **argv);
#include "../../../solutions/14-key-value/server.c" /* NOLINT: store is static */
#undef main

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static struct shared {
    struct head inbox;
    struct slot table[SLOTS];
    volatile bool returned;
    enum reply reply;
} * shared;

static const struct head valid = {.key = "sky"};

/* Through this pointer, the compiler knows no more about the request than it does in the server. */
static enum reply (*volatile call_store)(struct slot *, const uint8_t *, uint32_t) = store;

static int next_status(pid_t child)
{
    int status;
    rl_check_fd(waitpid(child, &status, 0));
    return status;
}

/* Returns false if store had returned before the WRITE came. */
static bool race(struct head before, struct head after, int instructions)
{
    *shared = (struct shared){.inbox = before};
    pid_t child = rl_check_fd(fork());
    if (child == 0) {
        rl_check_errno(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        kill(getpid(), SIGSTOP);
        shared->reply = call_store(shared->table, (uint8_t *)&shared->inbox, sizeof before);
        shared->returned = true;
        _exit(0);
    }
    while (WIFSTOPPED(next_status(child)) && instructions-- > 0 && !shared->returned)
        rl_check_errno(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
    bool in_time = !shared->returned;
    shared->inbox = after;
    rl_check_errno(ptrace(PTRACE_CONT, child, NULL, NULL));
    if (next_status(child) != 0)
        rl_die("store crashed");
    return in_time;
}

static void try_every_moment(const char *what, struct head before, struct head after)
{
    int stored = 0, refused = 0;
    for (int moment = 0; race(before, after, moment); moment++) {
        if (shared->reply != STORED)
            refused++;
        else if (memcmp(&shared->table[home_of(valid.key)].head, &valid, sizeof valid) == 0)
            stored++;
        else
            rl_die("%s after %d instructions: a head was stored unchecked", what, moment);
    }
    if (!stored || !refused)
        rl_die("%s: the moment made no difference, so nothing was tested", what);
    printf("%s: %d stored, %d refused\n", what, stored, refused);
}

int main(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    rl_check_errno(shared == MAP_FAILED ? -1 : 0);
    struct head no_key = valid, too_long = valid;
    no_key.key[0] = '\0';
    too_long.length = htobe32(1);
    try_every_moment("the key goes", valid, no_key);
    try_every_moment("the key comes", no_key, valid);
    try_every_moment("the length goes wrong", valid, too_long);
    try_every_moment("the length comes right", too_long, valid);
    return 0;
}
