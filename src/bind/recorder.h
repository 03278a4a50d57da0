/* recorder.h: the bindings' side of a scan that is being recorded. */
#ifndef GB_RECORDER_H
#define GB_RECORDER_H

#include "bind/bind.h"
#include "program/run.h"

/* Its address is the registry's key for a table of the handles that must not outlive the step, held weakly. */
typedef struct gb_recorder {
    gb_program program;
    bool paused; /* while the step runs the collector, whose finalisers are no part of it */
} gb_recorder;

/* hook.c: follows the calls and lines of the step, for lua/gibbous/rules/watch.lua and for gb_origin. */
void gb_follow_step(lua_State *L, lua_Debug *event);
#define GB_STEP_EVENTS (LUA_MASKCALL | LUA_MASKLINE)

/* Writes "line: warning: text" to standard error, once for each line and text. */
void gb_warn_of_step(lua_State *L, const char *line, const char *text);

/* explain.c */
gb_explanation *gb_push_explanation(lua_State *L);
void gb_set_latest_explanation(lua_State *L, int index);
void gb_push_explained(lua_State *L, const gb_explanation *explanation);

#endif
