/* launcher PROGRAM…: starts it with no environment at all. */
#include <unistd.h>

int main(int count, char **words)
{
    return execve(words[1], words + 1, (char *[]){NULL});
}
