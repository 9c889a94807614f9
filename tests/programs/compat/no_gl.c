/* no_gl [PROGRAM…]: uses no GL. Waits for a line on stdin, if that is open, and becomes the program. */
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    getchar();
    return count > 1 ? execv(arguments[1], arguments + 1) : 0;
}
