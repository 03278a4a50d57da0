-- Notices when a function changes the Lua state that it can reach: its upvalues, the globals that it
-- names, and the tables and functions that those lead to.
local core = require "gibbous.core"

local watch = {}

-- These bound the work: a huge table or a long chain is only partly watched.
local MOST_FIELDS, MOST_PLACES = 1000, 20000

---Tables whose changes the library itself accounts for.
---@type table<table, true>
watch.trusted = setmetatable({}, { __mode = "k" })

---What takes those changes back if the scan fails after `done` steps.
---@type fun(done: integer)[]
watch.undo = {}

---@param a any
---@param b any
---@return boolean
local function differ(a, b)
  return not rawequal(a, b) and (math.type(a) ~= "float" or a == a or b == b)
end

---@param t table
---@return table copy of its first fields
---@return boolean whole
local function copy_fields(t)
  local copy, count = {}, 0
  for key, value in next, t do
    count = count + 1
    if count > MOST_FIELDS then
      return copy, false
    end
    copy[key] = value
  end
  return copy, true
end

---@param t table
---@param name? string nil for the globals
---@return fun(): string? test
---@return table fields
local function watch_table(t, name)
  local fields, whole = copy_fields(t)
  local length = rawlen(t)
  local function describe(key)
    return name and ("field %s of %s"):format(tostring(key), name) or ("the global %s"):format(tostring(key))
  end
  return function()
    if watch.trusted[t] then
      return nil
    end
    for key, value in next, fields do
      if differ(value, rawget(t, key)) then
        return describe(key)
      end
    end
    for key in next, whole and t or {} do
      if fields[key] == nil then
        return describe(key)
      end
    end
    return rawlen(t) ~= length and describe(length + 1) or nil
  end,
    fields
end

---Takes a snapshot.
---@param root any
---@return fun(): string? changed names something that has been assigned to since, if anything has
function watch.snapshot(root)
  local seen, queue, tests, places = {}, {}, {}, 0
  for _, library in pairs(package.loaded) do
    seen[library] = type(library) == "table" or nil
  end

  local function visit(value, name)
    while core.unfused(value) do
      value = core.unfused(value)
    end
    if
      (type(value) == "function" or type(value) == "table")
      and not seen[value]
      and not watch.trusted[value]
    then
      seen[value], queue[#queue + 1] = true, { value, name }
    end
  end

  local function visit_globals(f, globals)
    if not seen[globals] then
      seen[globals], tests[#tests + 1] = true, watch_table(globals)
    end
    local code = string.dump(f, true)
    for key, value in next, globals do
      if type(key) == "string" and code:find(key, 1, true) then
        visit(value, key)
      end
    end
  end

  local function visit_function(f)
    local info = debug.getinfo(f, "Su")
    for i = 1, (info.what == "C" or info.source:find "^=gibbous") and 0 or info.nups do
      local name, value = debug.getupvalue(f, i)
      tests[#tests + 1] = function()
        return differ(value, select(2, debug.getupvalue(f, i))) and "the upvalue " .. name or nil
      end
      if name == "_ENV" and type(value) == "table" then
        visit_globals(f, value)
      else
        visit(value, name)
      end
    end
  end

  local function visit_table(t, name)
    local metatable = debug.getmetatable(t)
    if not (metatable and rawget(metatable, "__mode")) then -- the collector changes those
      local test, fields = watch_table(t, name)
      tests[#tests + 1] = test
      for key, value in next, fields do
        places = places + 1
        if type(value) == "table" or type(value) == "function" then
          visit(value, type(key) == "string" and name .. "." .. key or name .. "[...]")
        end
      end
    end
    visit(metatable and rawget(metatable, "__call"), name)
  end

  seen[_G], tests[1] = true, watch_table(_G)
  visit(root, "step")
  for _, item in ipairs(queue) do
    if places > MOST_PLACES then
      break
    end
    (type(item[1]) == "function" and visit_function or visit_table)(item[1], item[2])
  end

  return function()
    for _, test in ipairs(tests) do
      local changed = test()
      if changed then
        return changed
      end
    end
  end
end

return watch
