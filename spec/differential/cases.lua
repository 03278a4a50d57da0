-- A case is one random call and its inputs, made from its number alone. It runs on a device or in NumPy, and its
-- outcome is a refusal, or what it returned followed by what its inputs hold afterwards.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local operands = require "spec.differential.operands"
local operation = require "spec.differential.operations"

local cases = {}

local LUA = { list = "{%s}", options = "{%s}" }
local PYTHON = { list = "[%s]", options = "**dict(%s)" }

local function source(node, syntax)
  if math.type(node) == "float" then
    return node ~= node and "nan" or (("%.17g"):format(node):gsub("^-?%d+$", "%0.0"))
  elseif type(node) ~= "table" then
    return type(node) == "string" and ("%q"):format(node)
      or node == math.mininteger and "least"
      or tostring(node)
  elseif node.name then
    return node.name
  end
  local parts, items = {}, node.args or node
  for i = 1, items.n or #items do
    parts[i] = source(items[i], syntax)
  end
  for key, value in pairs(node.options or {}) do
    parts[#parts + 1] = key .. "=" .. source(value, syntax)
  end
  if node.options then
    table.sort(parts)
  end
  local form = node.call and "gb." .. node.call .. "(%s)" or node.options and syntax.options or syntax.list
  return form:format(table.concat(parts, ", "))
end

function cases.new(number)
  math.randomseed(number)
  operands.inputs = {}
  local call, rule = operation(number)
  return { number = number, call = call, rule = rule or {}, inputs = operands.inputs }
end

local function tensor(input, device)
  return gb.tensor(input.values, { dtype = input.dtype, device = device }):reshape(input.shape)
end

local function kind(dtype, shape)
  return ("%s {%s}"):format(dtype, table.concat(shape, ", "))
end

local function contents(value)
  if not gb.is_tensor(value) then
    return { kind = "a Lua " .. (math.type(value) or type(value)), values = { value } }
  end
  return { kind = kind(value:dtype(), value:shape()), values = h.flat(value:totable()) }
end

local FUNCTIONS = setmetatable({
  index = function(x, key)
    return x[key]
  end,
  assign = function(x, key, value)
    x[key] = value
  end,
  operator = function(symbol, x, y)
    return load("local x, y = ... return x " .. symbol .. " y")(x, y)
  end,
  reversed = function(x)
    return gb.is_tensor(x) and x:ndim() > 0 and x[{ { -1, 1, -1 } }] or x
  end,
}, { __index = gb })

function cases.run(case, device, fused)
  gb.set_device(device)
  local names = { gb = FUNCTIONS, nan = h.NAN, inf = h.INF, least = math.mininteger }
  for _, input in ipairs(case.inputs) do
    names[input.name] = tensor(input, device)
  end
  local f = assert(load("return " .. source(case.call, LUA), "=case", "t", names))
  local outcome = { pcall(fused and gb.fuse(f) or f) }
  if not table.remove(outcome, 1) then
    return { refused = outcome[1] }
  end
  for _, input in ipairs(case.inputs) do
    outcome[#outcome + 1] = names[input.name]
  end
  return h.list(#outcome, function(i)
    return contents(outcome[i])
  end)
end

-- The outcomes of a list of cases, from one Python process.
function cases.run_in_numpy(list, path)
  local inputs, lines = {}, { h.read "spec/differential/reference.py" }
  for i, case in ipairs(list) do
    local names = {}
    for j, input in ipairs(case.inputs) do
      names[j], inputs[("input_%d_%d"):format(i, j)] = input.name, tensor(input, "cpu")
    end
    lines[i + 1] = ("run(%d, lambda %s: %s)"):format(i, table.concat(names, ", "), source(case.call, PYTHON))
  end
  gb.set_device "cpu"
  local out = h.python(path, inputs, table.concat(lines, "\n"))
  return h.list(#list, function(i)
    local outcome = { refused = out["refused_" .. i] and "the reference refuses it" }
    for j = 1, math.huge do
      local array, number = out[("tensor_%d_%d"):format(i, j)], out[("number_%d_%d"):format(i, j)]
      if not (array or number) then
        return outcome
      end
      outcome[j] = contents(array or number:item())
    end
  end)
end

local EPSILON, TINY = { float32 = 2 ^ -23, float64 = 2 ^ -52 }, { float32 = 2 ^ -149, float64 = 2 ^ -1074 }

-- The error allowed is relative·abs(value) + absolute.
local function tolerance(case, result_kind)
  local rule, seen, largest = case.rule, {}, 1
  for _, input in ipairs(rule.ulps and case.inputs or {}) do
    seen[input.dtype] = true
    for _, value in ipairs(rule.floor == "largest" and input.dtype ~= "bool" and input.values or {}) do
      value = math.abs(value + 0.0)
      largest = value > largest and value < h.INF and value or largest
    end
  end
  local doubles = not result_kind:find "float32" and (rule.wide or seen.float64 and not seen.float32)
  local dtype, ulps = doubles and "float64" or "float32", rule.ulps or 0
  local floor = rule.floor == "largest" and largest ^ (rule.power or 1) * rule.terms or rule.floor or 0
  return ulps * EPSILON[dtype], ulps * (floor * EPSILON[rule.wide and "float64" or dtype] + TINY[dtype])
end

local function first_difference(case, want, got)
  if want.kind ~= got.kind then
    return ("should be %s, got %s"):format(want.kind, got.kind)
  end
  local relative, absolute = tolerance(case, want.kind)
  local signed = not (case.rule.ulps or case.rule.any_zero)
  for i, x in ipairs(want.values) do
    local y, float = got.values[i], math.type(x) == "float"
    local same = x == y and not (signed and float and x == 0 and 1 / x ~= 1 / y) or x ~= x and y ~= y
    local near = float
      and x ~= y
      and math.abs(x) < h.INF
      and math.abs(x - y) <= relative * math.abs(x) + absolute
    if not (same or near) then
      return ("(%s) should have %s at %d, got %s"):format(want.kind, source(x), i, source(y))
    end
  end
end

local function describe(case)
  local lines = { ("case %d: %s"):format(case.number, source(case.call, LUA)) }
  for _, input in ipairs(case.inputs) do
    local shown = source({ table.unpack(input.values, 1, math.min(#input.values, 8)) }, LUA)
    lines[#lines + 1] = ("  %s: %s, from %s"):format(input.name, kind(input.dtype, input.shape), shown)
  end
  return table.concat(lines, "\n")
end

-- Returns nothing if two outcomes agree, else the case and how they differ.
function cases.difference(case, want, got, label)
  local problem
  if (want.refused == nil) ~= (got.refused == nil) then
    problem = want.refused and "should fail: " .. want.refused or "failed: " .. got.refused
  elseif #want ~= #got then
    problem = ("should give %d values, got %d"):format(#want, #got)
  end
  for i = 1, problem and 0 or #want do
    local difference = first_difference(case, want[i], got[i])
    local input = case.inputs[i - #want + #case.inputs]
    problem = problem or difference and (input and input.name or "result " .. i) .. " " .. difference
  end
  return problem and ("%s\n  %s: %s"):format(describe(case), label, problem)
end

return cases
