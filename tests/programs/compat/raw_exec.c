/* raw_exec PRELOAD PROGRAM…: sets LD_PRELOAD and runs the program by the bare system call, as Go programs do. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    setenv("LD_PRELOAD", arguments[1], 1);
    return count < 3 || syscall(SYS_execve, arguments[2], arguments + 2, environ);
}
