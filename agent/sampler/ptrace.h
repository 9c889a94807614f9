/* Where perf events are refused: stops a thread for as long as it takes to copy its registers and stack. It is traced
 * only for that moment, so its signals, and a debugger, otherwise work as ever. */
#pragma once

#include <sys/types.h>

#include "snapshot.h"

/* Returns 0, and the thread must then be resumed with `*signal`; or an errno. */
int ptrace_stop(pid_t process, pid_t thread, struct snapshot *snapshot, int *signal);
void ptrace_resume(pid_t process, pid_t thread, int signal);
