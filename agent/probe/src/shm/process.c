/* Tells each agent which process has joined it. */
#include <fcntl.h>
#include <unistd.h>

#include "shm/agent_file.h"
#include "shm/note.h"

ON(session_joined, uint64_t now)
{
    static char command[32768];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, command, sizeof command);
    if (file >= 0)
        close(file);

    struct note note = note_begin("process", 0);
    note_integer(&note, "pid", agent_file_process_id());
    note_text(&note, "name", program_invocation_short_name, -1);
    note_texts(&note, "command", command, length < 0 ? 0 : (size_t)length);
    note_end(&note);
}
