/* usage: labctl LAB_DIR GUEST_PID RESULTS JOB...  (lab.sh is the only caller) */
#include "labctl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int to_guest, from_guest;
static struct frame frame;

void broken(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("rdmalab: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(125);
}

void frame_await(int fd, short events)
{
    struct pollfd one = {.fd = fd, .events = events};
    if (fd == to_guest || fd == from_guest)
        patience_await(&one, 1);
    else
        poll(&one, 1, -1); /* a pager takes as long as its reader does */
}

static void send_frame(enum frame_type type, const void *data, size_t length)
{
    if (!frame_write(to_guest, (struct frame_head){.type = type, .length = length}, data))
        broken("cannot write to the guest");
}

static int open_channel(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_RDWR | O_NONBLOCK);
    if (fd < 0)
        broken("%s: %s", path, strerror(errno));
    return fd;
}

static void tell_qemu(const char *folder, const char *command)
{
    int monitor = open_channel(folder, "qmp.in");
    if (dprintf(monitor, "{\"execute\": \"%s\"}\n", command) < 0)
        broken("cannot write to QEMU's monitor: %s", strerror(errno));
    close(monitor);
}

static void send_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct frame_clock clock = {now.tv_sec, now.tv_nsec, {0}};
    if (getentropy(clock.entropy, sizeof clock.entropy) != 0)
        broken("getentropy: %s", strerror(errno));
    send_frame(FRAME_CLOCK, &clock, sizeof clock);
}

/* Whether the guest has this very file at that path. If not, notes that it is about to. */
static bool has_already(const char *lab, const char *from, const char *to)
{
    char note[PATH_MAX], now[100] = "", before[sizeof now] = "";
    struct stat file = {0};
    stat(from, &file);
    snprintf(now, sizeof now, "%ju %ju %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
             (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    snprintf(note, sizeof note, "%s/put%s", lab, to);
    for (char *slash = note + strlen(lab); (slash = strchr(slash + 1, '/'));)
        *slash = ' ';
    if (readlink(note, before, sizeof before - 1) > 0 && strcmp(before, now) == 0)
        return true;
    unlink(note);
    if (symlink(now, note) != 0)
        errno = 0; /* without the note, the file is only sent again */
    return false;
}

static void send_file(const char *from, const char *to)
{
    static char data[FRAME_CHUNK];
    int fd = open(from, O_RDONLY);
    send_frame(FRAME_FILE, to, strlen(to));
    for (ssize_t n = 1; n > 0;) {
        if (fd < 0 || (n = read(fd, data, sizeof data)) < 0)
            broken("%s: %s", from, strerror(errno));
        send_frame(FRAME_DATA, data, (size_t)n);
    }
    close(fd);
}

/* Joins the arguments in frame.data, and returns their length. */
static size_t pack(char **args)
{
    size_t length = 0;
    for (; *args; args++) {
        size_t size = strlen(*args) + 1;
        if (length + size > FRAME_MAX)
            broken("the command is longer than %d bytes", FRAME_MAX);
        memcpy(frame.data + length, *args, size);
        length += size;
    }
    return length;
}

static void send_input(void)
{
    char data[INPUT_CHUNK];
    ssize_t n = read(STDIN_FILENO, data, sizeof data);
    send_frame(FRAME_INPUT, data, n < 0 ? 0 : (size_t)n);
}

/* Reading the terminal from the background would suspend us. */
static bool may_read_input(void)
{
    return !isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void follow_job(void)
{
    struct pollfd fds[] = {{from_guest, POLLIN, 0}, {-1, POLLIN, 0}};
    for (;;) {
        patience_await(fds, 2);
        if (fds[1].revents) {
            send_input();
            fds[1].fd = -1;
            continue;
        }
        if (!frame_read(from_guest, &frame))
            broken("cannot read from the guest");
        switch (frame.head.type) {
        case FRAME_HUNGRY:
            fds[1].fd = may_read_input() ? STDIN_FILENO : -1;
            break;
        case FRAME_TIME:
            results_time(&frame);
            break;
        case FRAME_OUTPUT:
            results_output(&frame);
            break;
        case FRAME_CAPTURE:
            results_capture(&frame);
            break;
        case FRAME_COUNTS:
            results_counts(&frame);
            break;
        case FRAME_STALLED:
            results_stalled(&frame);
            break;
        case FRAME_END:
            results_end(&frame);
            break;
        case FRAME_DONE:
            results_done(&frame);
            return;
        default:
            broken("in the guest: %s", frame.data);
        }
    }
}

int main(int argc, char **argv)
{
    static struct job job;
    if (argc < 5)
        broken("usage: labctl LAB_DIR GUEST_PID RESULTS JOB...");
    size_t length = pack(argv + 4);
    const char *wrong = job_parse(&job, argv + 4);
    if (wrong)
        broken("bad job: %s", wrong);
    patience_begin((pid_t)strtol(argv[2], NULL, 10), &job);
    to_guest = open_channel(argv[1], "channel.in");
    from_guest = open_channel(argv[1], "channel.out");
    results_open(&job, argv[3]);

    if (job.counted)
        tell_qemu(argv[1], "cont");
    send_clock();
    for (int i = 0; i < job.put_count; i++)
        if (!has_already(argv[1], job.puts[i].from, job.puts[i].to))
            send_file(job.puts[i].from, job.puts[i].to);
    send_frame(FRAME_JOB, frame.data, length);
    for (int i = 0; i < job.process_count; i++)
        if (job.processes[i].rows)
            terminal_make_raw();
    follow_job();
    /* On the counted clock an idle guest races from timer to timer, and burns a core. */
    if (job.counted)
        tell_qemu(argv[1], "stop");
    return 0;
}
