/* Preloaded into a test program, this stops it just before its own code and forks it for each
   request, which saves loading and linking it again. Requests are bytes on descriptor 3. Answers are
   lines on descriptor 8: first a zero, and then each fork's status as a shell gives it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUESTS = 3, ANSWERS = 8 };

typedef int Start(void *, int, char **, void *, void *, void *, void *);

/* A library has run its constructors by now. Those of the project's own would miss an edit, and a
   sanitizer's leave too much to copy. */
static int is_unfit(struct dl_phdr_info *library, size_t size, void *own_path)
{
    const char *path = library->dlpi_name;
    (void)size;
    if (!strchr(path, '/') || !strcmp(path, own_path))
        return 0;
    return strstr(path, "san.so") || (strncmp(path, "/lib", 4) && strncmp(path, "/usr/lib", 8));
}

/* Takes this library's path out of the environment. The program may have an `unsetenv` of its own. */
static char *take_own_path(void)
{
    static const char NAME[] = "LD_PRELOAD=";
    char *path = "", **kept = environ;
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, NAME, strlen(NAME)))
            *kept++ = *entry;
        else
            path = *entry + strlen(NAME);
    }
    *kept = NULL;
    return path;
}

/* Returns only in a fork. */
static void serve(void)
{
    char request;
    int status = 0;
    while (dprintf(ANSWERS, "%d\n", status) > 0 && read(REQUESTS, &request, 1) == 1) {
        pid_t child = fork();
        if (child == 0)
            return;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            break;
        status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    _exit(1);
}

int __libc_start_main(void *program, int count, char **words, void *a, void *b, void *c, void *d)
{
    Start *start = (Start *)dlsym(RTLD_NEXT, "__libc_start_main");
    char folder[PATH_MAX];
    if (dl_iterate_phdr(is_unfit, take_own_path()) || !getcwd(folder, sizeof folder))
        _exit(1);
    /* A shell has its background jobs ignore these. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    serve();
    close(REQUESTS);
    close(ANSWERS);
    /* An earlier candidate may have removed it, so that it was made anew. */
    if (chdir(folder))
        _exit(126);
    errno = 0;
    return start(program, count, words, a, b, c, d);
}
