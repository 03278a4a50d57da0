local gb = require "gibbous"
local h = require "spec.support.helpers"
local programs = require "spec.support.programs"

local function outcome(seed, loop)
  math.randomseed(seed)
  gb.manual_seed(seed)
  local state, steps, length = programs.inputs(seed), math.random(1, 9), math.random(2, 12)
  local rows = gb.randn(steps, table.unpack(state[1]:shape()))
  local stacks = {
    loop(function(row)
      return programs.run(seed, { row, table.unpack(state) }, length, false)
    end, rows),
  }
  return {
    programs.contents(state),
    programs.contents(stacks),
    programs.contents { rows },
    gb.rng_state().calls,
  }
end

local function plain_loop(step, rows)
  local firsts, seconds = {}, {}
  for t = 1, #rows do
    local first, second = step(rows:slice(t))
    firsts[t], seconds[t] = first:clone(), second:clone()
  end
  return gb.stack(firsts), gb.stack(seconds)
end

h.each_device("a random step", function()
  it("gives the same bits in gb.scan as in a plain loop", function()
    for seed = 1, programs.count(1000, 45) do
      h.close(outcome(seed, plain_loop), outcome(seed, gb.scan), 0, 0, "seed " .. seed)
    end
  end)
end)
