-- How a setting changes over a training run.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

---A constant, a positive {from, to} pair that moves geometrically, or a function of the step (from 1) and
---the number of steps.
---@alias gibbous.Schedule number|number[]|fun(t: integer, steps: integer): number

local schedule = {}

local LIMITS = {
  rate = { default = 0.1, least = 0, most = 1e300, rule = "finite and at least 0" },
  sigma = { default = 1, least = 1e-300, most = 1e300, rule = "finite and positive" },
  radius = { default = math.huge, least = 0, most = math.huge, rule = "at least 0" },
}

---One value of a setting, checked, or its default.
---@param name "rate"|"sigma"|"radius"
---@param value any
---@return number
function schedule.setting(name, value)
  local limits = LIMITS[name]
  if value == nil then
    return limits.default
  elseif type(value) ~= "number" or value ~= value or value < limits.least or value > limits.most then
    core.expected(value, name, type(value) == "number" and limits.rule or "a number")
  end
  return value
end

---@param value any
---@param name "rate"|"sigma"|"radius"
---@return gibbous.Schedule?
function schedule.check(value, name)
  if type(value) == "table" and #value == 2 then
    return { check.positive(value[1], name .. "[1]"), check.positive(value[2], name .. "[2]") }
  elseif type(value) == "number" then
    return schedule.setting(name, value)
  elseif value ~= nil and type(value) ~= "function" then
    core.expected(value, name, "a number, a pair {from, to} or a function(t, steps)")
  end
  return value
end

---@param plan? gibbous.Schedule
---@param t any a step, or a tensor of steps unless `plan` is a function
---@param steps integer
---@return any
function schedule.at(plan, t, steps)
  if type(plan) == "table" then
    return plan[1] * (plan[2] / plan[1]) ^ ((t - 1) / math.max(steps - 1, 1))
  elseif type(plan) ~= "function" then
    return plan
  end
  local value = plan(t, steps)
  return type(value) == "number" and value or core.expected(value, "what a schedule returns", "a number")
end

---The values for steps `first` to `last`, as map:online_steps takes them.
---@param plan? gibbous.Schedule
---@param first integer
---@param last integer
---@param steps integer
---@param device string
---@return any
function schedule.between(plan, first, last, steps, device)
  if type(plan) ~= "function" then
    return schedule.at(plan, gb.range(first, last, { dtype = "float64", device = device }), steps)
  end
  local values = {}
  for t = first, last do
    values[#values + 1] = schedule.at(plan, t, steps)
  end
  return values
end

return schedule
