/* Keeps hold of every process below this one, however it detaches itself. */
#pragma once

/* From here on, orphans among this process's descendants become its children. */
void descendants_adopt(void);

/* Kills and reaps them all. */
void descendants_kill(void);
