local h = require "spec.support.helpers"
local programs = require "spec.support.programs"

h.each_device("a random step", function()
  for name, nested in pairs { [""] = false, [", with inner loops, branches and moving views"] = true } do
    it("gives the same bits in gb.scan as in a plain loop" .. name, function()
      for seed = 1, programs.count(500, 45) do
        local expected = programs.outcome(seed, programs.plain, nested)
        h.close(expected, programs.outcome(seed, programs.recorded, nested), 0, 0, "seed " .. seed)
      end
    end)
  end
end)
