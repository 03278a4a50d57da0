local gb = require "gibbous"
local h = require "spec.support.helpers"
local programs = require "spec.support.programs"

local function outcome(seed, control, nested)
  math.randomseed(seed)
  gb.manual_seed(seed)
  local state, steps, length = programs.inputs(seed), math.random(1, 9), math.random(2, 12)
  local rows = gb.randn(steps, table.unpack(state[1]:shape()))
  local stacks = {
    control.scan(function(row)
      return programs.run(seed, { row, table.unpack(state) }, length, false, nested and control or nil)
    end, rows, { reverse = nested and seed % 3 == 0 }),
  }
  return {
    programs.contents(state),
    programs.contents(stacks),
    programs.contents { rows },
    gb.rng_state().calls,
  }
end

h.each_device("a random step", function()
  for name, nested in pairs { [""] = false, [", with inner loops, branches and moving views"] = true } do
    it("gives the same bits in gb.scan as in a plain loop" .. name, function()
      for seed = 1, programs.count(500, 45) do
        local expected = outcome(seed, programs.plain, nested)
        h.close(expected, outcome(seed, programs.recorded, nested), 0, 0, "seed " .. seed)
      end
    end)
  end
end)
