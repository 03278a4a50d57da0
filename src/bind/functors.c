/* functors.c: gb.f, x:f, x:f_ and the operators, for every line of functors.def. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "bind/bind.h"

static gb_functor_id functor_id(lua_State *L) { return (gb_functor_id)lua_tointeger(L, lua_upvalueindex(1)); }

static const char *push_argument_name(lua_State *L, const gb_functor *f, int arg) {
    const char *name = f->arguments;
    while (arg-- > 0) name = strchr(name, ' ') + 1;
    return lua_pushlstring(L, name, strcspn(name, ","));
}

static void check_constraints(lua_State *L, const gb_functor *f, const gb_value *args) {
    if (f->flags & GB_MASK_FIRST && args[0].dtype != GB_BOOL)
        gb_raise_expected(L, 1, "mask", "a bool tensor, such as x:gt(0)");
    const gb_value *last = &args[f->arity - 1];
    if (!(f->flags & (GB_LAST_POSITIVE | GB_LAST_NOT_NEGATIVE)) || last->kind != GB_NUMBER) return;
    double x = gb_convert(last->number, last->dtype, GB_F64).f64;
    if (f->flags & GB_LAST_POSITIVE ? !(x > 0) : !(x >= 0))
        gb_raise_expected(L, f->arity, push_argument_name(L, f, f->arity - 1),
                          f->flags & GB_LAST_POSITIVE ? "positive" : "at least 0");
}

/* Returns the first tensor among them, or NULL. */
static const gb_tensor *check_operands(lua_State *L, const gb_functor *f, int given, gb_value *args) {
    const gb_tensor *first = NULL;
    for (int i = 0, required = f->arity - f->default_count; i < f->arity; i++) {
        int type = i < given ? lua_type(L, i + 1) : LUA_TNIL;
        const gb_tensor *t = type == LUA_TUSERDATA ? gb_to_tensor(L, i + 1) : NULL;
        if (t)
            args[i] = gb_elements(t);
        else if (type == LUA_TNIL && i >= required)
            args[i] = gb_number(f->defaults[i - required]);
        else
            args[i] = gb_check_value(L, i + 1, type == LUA_TNUMBER ? "" : push_argument_name(L, f, i));
        if (!first) first = t;
    }
    check_constraints(L, f, args);
    return first;
}

/* With no tensor at all the result is a Lua value, computed at Lua's precision. */
static int l_apply_to_numbers(lua_State *L) {
    gb_functor_id id = (gb_functor_id)lua_tointeger(L, 1);
    const gb_value *args = lua_touserdata(L, 2);
    gb_dtype dtype = gb_functor_result(&gb_functors[id], args, &(gb_tensor){.dtype = GB_F64});
    const gb_tensor *out = gb_push_result(L, gb_host(L), dtype, &(gb_shape){0});
    gb_commit(L, gb_record_functor(id, args, NULL, out));
    gb_push_element(L, out);
    return 1;
}

static int apply_to_numbers(lua_State *L, gb_functor_id id, const gb_value *args) {
    lua_settop(L, 0);
    lua_pushcfunction(L, l_apply_to_numbers), lua_pushinteger(L, id), lua_pushlightuserdata(L, (void *)args);
    return gb_call_unrecorded(L);
}

static int apply(lua_State *L, gb_functor_id id, const gb_value *args, const gb_tensor *first) {
    if (!first) return apply_to_numbers(L, id, args);
    const gb_functor *f = &gb_functors[id];
    gb_shape shape;
    gb_check(L, gb_broadcast_arguments(args, f->arity, &shape));
    gb_commit(
        L, gb_record_functor(id, args, NULL,
                             gb_push_result(L, gb_device_of(first), gb_functor_result(f, args, NULL), &shape)));
    return 1;
}

static int apply_into(lua_State *L, gb_functor_id id, const gb_value *args, int options, int out) {
    int mask = gb_option_tensor(L, options, "mask");
    gb_commit(L,
              gb_record_functor(id, args, mask ? gb_to_tensor(L, mask) : NULL, gb_check_tensor(L, out, "x")));
    lua_pushvalue(L, out);
    return 1;
}

static int l_functor(lua_State *L) {
    gb_functor_id id = functor_id(L);
    const gb_functor *f = &gb_functors[id];
    gb_value args[GB_MAX_ARGS] = {0};
    gb_arguments a = gb_check_arguments(L, f->arity - f->default_count, f->arity, "out, mask");
    const gb_tensor *first = check_operands(L, f, a.count, args);
    int out = gb_option_tensor(L, a.options, "out");
    if (out) return apply_into(L, id, args, a.options, out);
    if (gb_push_option(L, a.options, "mask"))
        gb_raise(L, "a mask keeps the destination's values, so it needs one: use %s_, or pass out", f->name);
    return apply(L, id, args, first);
}

static int l_functor_in_place(lua_State *L) {
    gb_functor_id id = functor_id(L);
    const gb_functor *f = &gb_functors[id];
    gb_value args[GB_MAX_ARGS] = {0};
    gb_arguments a = gb_check_arguments(L, f->arity - f->default_count, f->arity, "mask");
    check_operands(L, f, a.count, args);
    return apply_into(L, id, args, a.options, 1);
}

static int l_operator(lua_State *L) {
    gb_functor_id id = functor_id(L);
    gb_value args[GB_MAX_ARGS] = {0};
    return apply(L, id, args, check_operands(L, &gb_functors[id], 2, args));
}

static int l_mask_operator(lua_State *L) {
    for (int i = 1; i <= 2; i++)
        if (gb_check_value(L, i, "an operand").dtype != GB_BOOL)
            gb_raise_expected(L, i, "an operand", "a bool mask");
    return l_operator(L);
}

static void push_closure(lua_State *L, lua_CFunction function, int id, const char *suffix) {
    char name[96];
    snprintf(name, sizeof name, "gb.%s%s", gb_functors[id].name, suffix);
    lua_pushinteger(L, id);
    lua_pushcclosure(L, function, 1);
    gb_name_function(L, -1, name);
}

/* core.functors() -> a list of {name, arguments, defaults, rule, meaning} */
static int l_functors(lua_State *L) {
    static const char *const rules[] = {"same", "arithmetic", "float", "test", "first"};
    lua_newtable(L);
    for (const gb_functor *f = gb_functors; f < gb_functors + GB_FUNCTORS; f++) {
        if (f->flags & GB_PRIVATE) continue;
        const char *fields[][2] = {
            {"name", f->name}, {"arguments", f->arguments}, {"rule", rules[f->rule]}, {"meaning", f->meaning}};
        lua_newtable(L);
        for (int i = 0; i < GB_COUNT(fields); i++)
            lua_pushstring(L, fields[i][1]), lua_setfield(L, -2, fields[i][0]);
        lua_newtable(L);
        for (int i = 0; i < f->default_count; i++) lua_pushnumber(L, f->defaults[i]), lua_rawseti(L, -2, i + 1);
        lua_setfield(L, -2, "defaults");
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

void gb_open_functors(lua_State *L) {
    for (int id = 0; id < GB_FUNCTORS; id++) {
        const gb_functor *f = &gb_functors[id];
        push_closure(L, l_functor, id, "");
        lua_setfield(L, f->flags & GB_PRIVATE ? -3 : -2, f->name);
        if (f->flags & GB_PRIVATE || id == GB_FN_copy) continue; /* copy_ takes a source */
        lua_pushfstring(L, "%s_", f->name);
        push_closure(L, l_functor_in_place, id, "_");
        lua_rawset(L, -3);
    }
    static const struct {
        const char *event, *symbol;
        gb_functor_id id;
    } operators[] = {
        {"__add", " (+)", GB_FN_add},
        {"__sub", " (-)", GB_FN_sub},
        {"__mul", " (*)", GB_FN_mul},
        {"__div", " (/)", GB_FN_div},
        {"__idiv", " (//)", GB_FN_floor_divide},
        {"__mod", " (%)", GB_FN_remainder},
        {"__pow", " (^)", GB_FN_pow},
        {"__unm", " (-)", GB_FN_neg},
        {"__band", " (&)", GB_FN_logical_and},
        {"__bor", " (|)", GB_FN_logical_or},
        {"__bxor", " (~)", GB_FN_logical_xor},
        {"__bnot", " (~)", GB_FN_logical_not},
    };
    for (int i = 0; i < GB_COUNT(operators); i++) {
        gb_functor_id id = operators[i].id;
        push_closure(L, gb_functors[id].rule == GB_RULE_TEST ? l_mask_operator : l_operator, id,
                     operators[i].symbol);
        gb_set_metamethod(L, operators[i].event);
    }
    gb_set_private(L, (luaL_Reg[]){{"functors", l_functors}, {0}});
}
