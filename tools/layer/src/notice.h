/* Reads what tunedb has mailed: its decisions on sites, offers and leases. */
#ifndef TUNEDB_NOTICE_H
#define TUNEDB_NOTICE_H

/* The caller holds state_lock. */
void notice_read_all(void);

#endif
