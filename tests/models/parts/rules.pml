/* protocols.py numbers the rules that a model's header names, and sets `removed_rule` when the
 * verifier starts. So one verifier checks the model whole, and without each rule in turn. */
hidden byte removed_rule;

/* Each process keeps a copy, which lets spin treat a test of it as a local step. */
#define USES_RULES byte removed = removed_rule
#define follows(rule) (removed != rule)
