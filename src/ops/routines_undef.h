/* routines_undef.h: ends one reading of routines.def, so that another can give its words a new meaning. */
#undef ROUTINE
#undef SERVICE
#undef READS
#undef WRITES
#undef UPDATES
#undef WHOLE
#undef REAL
#undef FLAG
#undef CHOICE
#undef DATA
