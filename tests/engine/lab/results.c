/* Takes what the guest sends. Nothing in it is trusted: a frame picks among files named by us. */
#include "labctl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sink {
    int fd;
    const char *label; /* goes before each line, or NULL */
    bool by_line;      /* it shares its fd with another process, so whole lines only */
    size_t held;
    char line[4096];
};

static const struct job *job;
static const char *folder;
static struct sink sinks[JOB_PROCESSES][STREAMS];
static int pcap = -1;

/* For --log: a second sink for each stream of output, whose label has the time. */
static struct sink log_sinks[JOB_PROCESSES][STREAM_REPORT];
enum { LOG_LINES = 2000 };
static int log_fd = -1;
static long log_time, log_lines;
static char log_label[NAME_MAX + 32];

static int create(const char *name, const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", folder, name, suffix);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        broken("%s: %s", path, strerror(errno));
    return fd;
}

static void discard(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    unlink(path);
}

static void put(int fd, const char *data, size_t length)
{
    if (!write_all(fd, data, length))
        broken("cannot write a program's output: %s", strerror(errno));
}

static void store(const char *name, const char *suffix, const struct frame *frame)
{
    int fd = create(name, suffix);
    put(fd, frame->data, frame->head.length);
    put(fd, "\n", 1);
    close(fd);
}

static void flush(struct sink *sink)
{
    if (sink->held && sink->fd == log_fd && ++log_lines > LOG_LINES)
        sink->held = 0;
    if (!sink->held)
        return;
    if (sink->label)
        dprintf(sink->fd, "%-6s | ", sink->label);
    put(sink->fd, sink->line, sink->held);
    if (sink->label && sink->line[sink->held - 1] != '\n')
        put(sink->fd, "\n", 1);
    sink->held = 0;
}

static void feed(struct sink *sink, const struct frame *frame)
{
    if (!sink->by_line) {
        put(sink->fd, frame->data, frame->head.length);
        return;
    }
    for (size_t i = 0; i < frame->head.length; i++) {
        sink->line[sink->held++] = frame->data[i];
        if (frame->data[i] == '\n' || sink->held == sizeof sink->line)
            flush(sink);
    }
}

static void label_log(const struct process_spec *spec, const char *what)
{
    snprintf(log_label, sizeof log_label, "%ld %s %s", log_time, spec->name, what);
}

static const struct process_spec *sender(const struct frame *frame)
{
    if (frame->head.process >= job->process_count || frame->head.stream >= STREAMS)
        broken("the guest sent nonsense");
    return &job->processes[frame->head.process];
}

void results_open(const struct job *new_job, const char *new_folder)
{
    static const char *const suffixes[STREAMS] = {".out", ".err", ".report"};
    job = new_job;
    folder = new_folder;
    discard("wire.counts"); /* an earlier job's must not pass for this one's */
    discard("wire.pcap");
    discard("stalled");
    if (job->link.capture)
        pcap = create("wire", ".pcap");
    if (job->log)
        log_fd = create("timed", ".log");
    for (int i = 0; i < job->process_count; i++) {
        const struct process_spec *spec = &job->processes[i];
        for (int stream = 0; job->log && stream < STREAM_REPORT; stream++)
            log_sinks[i][stream] = (struct sink){.fd = log_fd, .label = log_label, .by_line = true};
        for (int stream = 0; stream < STREAMS; stream++) {
            struct sink *sink = &sinks[i][stream];
            if (!job->show || stream == STREAM_REPORT) {
                sink->fd = create(spec->name, suffixes[stream]);
                continue;
            }
            sink->fd = stream == STREAM_OUT ? STDOUT_FILENO : STDERR_FILENO;
            sink->by_line = !spec->rows && (job->process_count > 1 || job->label);
            sink->label = job->label ? spec->name : NULL;
        }
    }
}

void results_time(const struct frame *frame)
{
    log_time = strtol(frame->data, NULL, 10);
}

void results_output(const struct frame *frame)
{
    const struct process_spec *spec = sender(frame);
    feed(&sinks[frame->head.process][frame->head.stream], frame);
    if (!job->log || frame->head.stream == STREAM_REPORT)
        return;
    label_log(spec, "output");
    feed(&log_sinks[frame->head.process][frame->head.stream], frame);
}

void results_capture(const struct frame *frame)
{
    put(pcap, frame->data, frame->head.length);
}

void results_counts(const struct frame *frame)
{
    store("wire", ".counts", frame);
}

void results_stalled(const struct frame *frame)
{
    store("stalled", "", frame);
}

void results_end(const struct frame *frame)
{
    store(sender(frame)->name, ".end", frame);
    for (int stream = 0; stream < STREAMS; stream++)
        flush(&sinks[frame->head.process][stream]);
    if (!job->log)
        return;
    label_log(sender(frame), "output");
    for (int stream = 0; stream < STREAM_REPORT; stream++)
        flush(&log_sinks[frame->head.process][stream]);
    label_log(sender(frame), "end");
    dprintf(log_fd, "%s | %s\n", log_label, frame->data);
}

void results_done(const struct frame *frame)
{
    if (log_lines > LOG_LINES)
        dprintf(log_fd, "0 - unlogged | %ld\n", log_lines - LOG_LINES);
    store("done", "", frame);
}
