-- gb.scan: a loop that does not come back to Lua. src/bind/scan.c records the step and runs its program.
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

---A parameter that holds one number and is never used has most likely been compared in Lua.
---@param step function
---@param rows gibbous.Tensor[]
local function warn_of_unused(step, rows)
  step = core.unfused(step) or step
  for i, row in ipairs(type(step) == "function" and rows or {}) do
    local name = debug.getlocal(step, i)
    if name and not name:find "^_" and core.is_unused(row) and row:numel() == 1 then
      local info = debug.getinfo(step, "S")
      if not info.source:find "^=gibbous" then
        core.warn(
          ("%s:%d"):format(info.short_src, info.linedefined),
          ("nothing uses the step's %s, which is a tensor. If it is tested by `if` or ==, every step takes the same "
            .. "branch; use gb.cond(%s:eq(y), yes, no). If it is not needed, call it _"):format(name, name)
        )
      end
    end
  end
end

---@param step function
---@param inputs table packed
---@param every integer
---@param reverse boolean
---@return gibbous.Tensor ... the stacks
local function record_step(step, inputs, every, reverse)
  local rows = {}
  for i = 1, inputs.n do
    local x = inputs[i]
    rows[i] = core.row(reverse and core.narrow(x, 1, #x, #x, -1) or x)
  end
  local results = watch.call("the step", step, table.unpack(rows))
  for i = 1, results.n do
    if gb.is_tensor(results[i]) then
      results[i] = core.stack(results[i], every, reverse)
    elseif results[i] ~= nil then
      core.expected(results[i], "what the step returns", "a tensor, since a Lua value would be the same at every step")
    end
  end
  warn_of_unused(step, rows)
  return table.unpack(results, 1, results.n)
end

---Runs step(a[t], b[t], …) for every row t, or step() n times, and stacks each tensor that it returns.
---@param step function
---@param ... gibbous.Tensor|integer|{ every?: integer, reverse?: boolean }
---@return gibbous.Tensor ...
function plain.scan(step, ...)
  local inputs, options = table.pack(...), nil
  while inputs.n > 0 and inputs[inputs.n] == nil do
    inputs.n = inputs.n - 1
  end
  if type(inputs[inputs.n]) == "table" then
    options = inputs[inputs.n]
    inputs.n = inputs.n - 1
  end
  options = check.options(options, "every, reverse")
  local every = check.integer(options.every or 1, "every", 1)
  local reverse = check.flag(options.reverse, "reverse")
  local steps = count_steps(inputs)
  core.callable(step, "step")

  local function record_loop()
    return core.loop(steps, function()
      return record_step(step, inputs, every, reverse)
    end)
  end
  if core.is_recording() then
    return record_loop()
  end
  return watch.whole_scan(core.run_program, record_loop)
end

require("gibbous.support.publish").plain(plain)
