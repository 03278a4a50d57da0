-- Random programs as one kernel, under the layouts that the compiler picks and under random ones.
local core = require "gibbous.core"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local programs = require "spec.support.programs"

local emulated = package.loaded.emulator
local FIRST, COUNT = tonumber(os.getenv "GIBBOUS_SEED") or 1, tonumber(os.getenv "GIBBOUS_PROGRAMS") or 30

if h.with(h.gpu or emulated, "a GPU", "random programs as one kernel") then
  describe("a random program as one kernel", function()
    after_each(core.limit_steps)

    for name, scrambled in pairs { ["its own layouts"] = false, ["random layouts #kernels"] = true } do
      it("gives the loop's results with " .. name, function()
        gb.set_device(h.gpu or "cpu")
        for seed = FIRST, FIRST + COUNT - 1 do
          seed = seed + (scrambled and 1000 or 500)
          core.limit_steps(scrambled and emulated and 3 or nil, nil, scrambled and seed or nil)
          local expected = programs.outcome(seed, programs.plain, true)
          local actual = programs.outcome(seed, programs.recorded, true)
          local tolerance = emulated and 1e-4 or 0 -- the CPU's vector functions are not the C library's
          h.close(expected, actual, tolerance, tolerance, "seed " .. seed)
          local heading = gb.explain():match "[^\n]*"
          assert.truthy(heading:find "^[01] kernel" and not heading:find "not one", "seed " .. seed .. ": " .. heading)
        end
      end)
    end
  end)
end
