-- Copies of the Lua state that a step's functions can reach, for finding out afterwards what the step changed.
--
-- A snapshot holds its tables and functions weakly. Those that the step made for itself are gone after a collection,
-- and so are the changes to them: only what outlives the step can go stale.
local core = require "gibbous.core"

---These bound the work. Tables that lie further from the step are only partly watched.
local MOST_FIELDS, MOST_TABLES = 250000, 5000

---Past those, each further upvalue, global or argument still gets so many, or one long list would hide them all.
local LEAST_FIELDS, LEAST_TABLES = 1000, 200

---@class gibbous.Copy
---@field values table the fields of a table, or the upvalues of a function by number
---@field count integer of the values
---@field whole boolean false if the table has more
---@field length? integer of a table that is not whole, so that an entry added to its end is seen
---@field name? string how the script spells the table; nil for the globals
---@field own boolean the step's own file reaches it, not only a module that the step calls
---@field line string where the function that reaches it is defined
---@field lines? table<any, string> for each changed key, the line that was seen to change it

---@class gibbous.Change
---@field place string such as "the upvalue count"
---@field line string
---@field certain boolean false for a new entry in a module, which may be a cache that is filled once

---@class gibbous.Snapshot
---@field copies table<table|function, gibbous.Copy>
---@field size integer how many values the copies hold
---@field tables integer how many of the copies are of tables
---@field source string of the step
---@field code string[] the bytecode of the functions, in which the names that they use can be found
local Snapshot = {}
Snapshot.__index = Snapshot

---Lua's libraries and ours, which steps use and do not change.
local LIBRARIES = setmetatable({ [core.gb] = true }, { __mode = "k" })
for _, library in ipairs { math, string, table, io, os, coroutine, utf8, debug, package } do
  LIBRARIES[library] = true
end

---@param a any
---@param b any
---@return boolean
local function differ(a, b)
  return not rawequal(a, b) and (math.type(a) ~= "float" or a == a or b == b)
end

---The collector changes a weak table, so it cannot be watched.
---@param t table
---@return boolean
local function is_weak(t)
  local metatable = debug.getmetatable(t)
  return metatable ~= nil and rawget(metatable, "__mode") ~= nil
end

---@param t table
---@param name? string
---@param owner { own: boolean, line: string }
---@return any[] keys that are tables, or hold one
function Snapshot:copy_table(t, name, owner)
  local values, count, whole, branches = core.copy_fields(t, math.max(MOST_FIELDS - self.size, 100))
  self.copies[t] = {
    values = values,
    count = count,
    whole = whole,
    length = not whole and rawlen(t) or nil,
    name = name,
    own = owner.own,
    line = owner.line,
  }
  self.size = self.size + count + 1
  self.tables = self.tables + 1
  return branches
end

---Copies a table and, nearest first, the tables that it leads to.
---@param root any
---@param name string
---@param owner { own: boolean, line: string }
function Snapshot:add_table(root, name, owner)
  local tables, names = { root }, { name }
  local most_fields = math.max(MOST_FIELDS, self.size + LEAST_FIELDS)
  local most_tables = math.max(MOST_TABLES - self.tables, LEAST_TABLES)
  local function enqueue(t, spelling)
    tables[#tables + 1] = t
    names[#tables] = spelling
  end
  for i, t in ipairs(tables) do
    if type(t) == "table" and not self.copies[t] and not LIBRARIES[t] and not is_weak(t) then
      local branches = self:copy_table(t, names[i], owner)
      -- One long list of tables must leave room for the others.
      local room = self.size < most_fields and math.max((most_tables - #tables) // 2, 0) or 0
      for k = 1, math.min(#branches, room) do
        local key = branches[k]
        local value = rawget(t, key)
        if type(key) == "table" then
          enqueue(key, "a key of " .. names[i])
        end
        if type(value) == "table" then
          enqueue(value, type(key) == "string" and names[i] .. "." .. key or names[i] .. "[...]")
        end
      end
      local metatable = debug.getmetatable(t)
      if metatable then
        enqueue(metatable, names[i])
      end
    end
  end
end

---Copies the globals, and goes on only into those that the function names.
---@param globals table
---@param code string
---@param owner gibbous.Copy
function Snapshot:add_globals(globals, code, owner)
  if not self.copies[globals] then
    self:copy_table(globals, nil, { own = true, line = owner.line })
  end
  for key, value in next, globals do
    if type(value) == "table" and type(key) == "string" and code:find(key, 1, true) then
      self:add_table(value, key, owner)
    end
  end
end

---Copies a Lua function's upvalues, unless that has been done, and the tables among them.
---@param f function
---@return gibbous.Copy
function Snapshot:add_function(f)
  if self.copies[f] then
    return self.copies[f]
  end
  local info = debug.getinfo(f, "Su")
  local is_library = info.source:find "^=gibbous" ~= nil
  local copy = {
    values = {},
    count = info.nups,
    whole = true,
    own = info.source == self.source,
    line = is_library and core.current_line() or ("%s:%d"):format(info.short_src, info.linedefined),
  }
  self.copies[f] = copy
  self.size = self.size + info.nups
  local code = is_library and "" or string.dump(f, true)
  self.code[#self.code + 1] = code
  for i = 1, info.nups do
    local name, value = debug.getupvalue(f, i)
    copy.values[i] = value
    if type(value) == "table" and not is_library then
      if name == "_ENV" or rawequal(value, _G) then
        self:add_globals(value, code, copy)
      else
        self:add_table(value, name, copy)
      end
    end
  end
  return copy
end

---Calls `found` with each key of a table or function whose value is not the copy's.
---@param object table|function
---@param copy gibbous.Copy
---@param found fun(object: table|function, copy: gibbous.Copy, key: any)
local function compare(object, copy, found)
  local values = copy.values
  local length = copy.length and rawlen(object --[[@as table]])
  if length and length ~= copy.length then
    found(object, copy, math.min(copy.length, length) + 1)
  end
  if core.matches_copy(object, values, copy.count, copy.whole) then
    return
  end
  if type(object) == "function" then
    for i = 1, copy.count do
      if differ(values[i], (select(2, debug.getupvalue(object, i)))) then
        found(object, copy, i)
      end
    end
    return
  end
  local present = 0
  for key, value in next, copy.whole and object or values do
    present = present + (values[key] ~= nil and 1 or 0)
    local other = copy.whole and values[key] or not copy.whole and rawget(object, key)
    if not rawequal(value, other) and differ(values[key], rawget(object, key)) then
      found(object, copy, key)
    end
  end
  for key in next, present < copy.count and values or {} do
    if rawget(object, key) == nil then
      found(object, copy, key)
    end
  end
end

---Blames what has changed since the last call on a line.
---@param line string
function Snapshot:blame(line)
  local function found(_, copy, key)
    copy.lines = copy.lines or {}
    copy.lines[key] = copy.lines[key] or line
  end
  for object, copy in next, self.copies do
    compare(object, copy, found)
  end
end

---@return gibbous.Change[] changes in the order of their lines
function Snapshot:changes()
  local changes = {}
  local function found(object, copy, key)
    local place
    if type(object) == "function" then
      place = "the upvalue " .. debug.getupvalue(object, key)
    elseif copy.name then
      place = ("field %s of %s"):format(tostring(key), copy.name)
    else
      place = "the global " .. tostring(key)
    end
    local appends = type(object) == "table" and math.type(key) == "integer" and key == #copy.values + 1
    changes[#changes + 1] = {
      place = place,
      line = copy.lines and copy.lines[key] or "the function at " .. copy.line,
      certain = copy.own or copy.values[key] ~= nil or appends,
    }
  end
  for object, copy in next, self.copies do
    compare(object, copy, found)
  end
  table.sort(changes, function(a, b)
    return a.line .. a.place < b.line .. b.place
  end)
  return changes
end

---Takes a field's present value as the one it always had.
---@param t table
---@param key any
function Snapshot:accept(t, key)
  local copy = self.copies[t]
  if copy then
    copy.count = copy.count + (copy.values[key] == nil and 1 or 0)
    copy.values[key] = rawget(t, key)
  end
end

---@param source string the step's, as debug.getinfo gives it
---@return gibbous.Snapshot
return function(source)
  local copies = setmetatable({}, { __mode = "k" })
  return setmetatable({ copies = copies, size = 0, tables = 0, source = source, code = {} }, Snapshot)
end
