/* What becomes of operations when the network fails. */
#pragma once

/* Any thread may call this, inside any guard. The cause names the peer, and is copied. */
void weft_failure_declare(int process, const char *cause);
