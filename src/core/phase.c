#include "core/phase.h"

_Atomic enum weft_phase weft_current_phase;
