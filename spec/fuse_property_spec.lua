local gb = require "gibbous"
local h = require "spec.support.helpers"
local programs = require "spec.support.programs"

local function outcome(seed, large, wrap)
  math.randomseed(seed)
  gb.manual_seed(seed)
  local inputs = programs.inputs(seed, large)
  local results = { wrap(programs.run)(seed, inputs, math.random(50) == 1 and 150 or math.random(4, 20), true) }
  return { programs.contents(inputs), programs.contents(results), gb.rng_state().calls }
end

local function unchanged(f)
  return f
end

h.each_device("a random program", function()
  it("gives the same bits fused as unfused", function()
    for seed = 1, programs.count(4000, 70) do
      h.close(outcome(seed, false, unchanged), outcome(seed, false, gb.fuse), 0, 0, "seed " .. seed)
    end
  end)

  it("does so on large tensors too", function()
    for seed = 1, programs.count(25, 10) do
      h.close(outcome(seed, true, unchanged), outcome(seed, true, gb.fuse), 0, 0, "seed " .. seed)
    end
  end)
end)
