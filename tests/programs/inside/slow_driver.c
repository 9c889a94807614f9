/* A driver in which glLineWidth(N) runs for N microseconds, and glPointSize(N) sleeps for as long. */
#include "common.h"

int64_t took_ns;

void glLineWidth(GLfloat microseconds)
{
    int64_t start_ns = now_ns();
    while ((took_ns = now_ns() - start_ns) < microseconds * 1000) {}
}

void glPointSize(GLfloat microseconds)
{
    usleep(microseconds);
}
