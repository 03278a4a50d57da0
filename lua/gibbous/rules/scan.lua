-- gb.scan: a loop that does not come back to Lua. src/bind/scan.c records and replays the step.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local watch = require "gibbous.rules.watch"
local gb = core.gb

local plain = {}

---@param inputs table packed
---@return integer steps
local function count_steps(inputs)
  if inputs.n == 1 and not gb.is_tensor(inputs[1]) then
    inputs.n = 0
    return check.integer(inputs[1], "the number of steps", 0)
  elseif inputs.n == 0 then
    check.fail "needs tensors to take the rows of, or a number of steps"
  end
  for i = 1, inputs.n do
    check.together(check.ndim(inputs[1], "input 1", 1, true), check.ndim(inputs[i], "input " .. i, 1, true))
    if #inputs[i] ~= #inputs[1] then
      check.fail(
        "inputs must have one row for each step, got %d in input 1 and %d in input %d",
        #inputs[1],
        #inputs[i],
        i
      )
    end
  end
  return #inputs[1]
end

---Runs step(a[t], b[t], …) for every row t, or step() n times, and stacks each tensor that it returns.
---@param step function
---@param ... gibbous.Tensor|integer|{ every?: integer }
---@return gibbous.Tensor ...
function plain.scan(step, ...)
  local inputs, options = table.pack(...), nil
  while inputs.n > 0 and inputs[inputs.n] == nil do
    inputs.n = inputs.n - 1
  end
  if type(inputs[inputs.n]) == "table" then
    options, inputs.n = inputs[inputs.n], inputs.n - 1
  end
  local every = check.integer(check.options(options, "every").every or 1, "every", 1)
  local steps, changed = count_steps(inputs), watch.snapshot(core.callable(step, "step"))

  local function unless_changed(...)
    local place = changed()
    if place then
      check.fail(
        "the step assigns to %s, but it is recorded once, so that would happen once; "
          .. "keep state in a tensor made before the scan and update it in place (x:add_, x:copy_), "
          .. "pass a schedule as an input, or use gb.fuse in a Lua loop",
        place
      )
    end
    return ...
  end
  local mark = #watch.undo
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      local done = core.take_interrupted_steps()
      while #watch.undo > mark do
        local undo = table.remove(watch.undo)
        if failure ~= nil then
          undo(done)
        end
      end
    end,
  })
  return core.scan(steps, every, function(...)
    return unless_changed(step(...))
  end, table.unpack(inputs, 1, inputs.n))
end

require("gibbous.support.publish").plain(plain)
