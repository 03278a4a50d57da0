-- Fails each allocation of a program in turn. Every failure must be an error that says so, or be overcome; nothing may
-- leak; and the program must then give its usual result.
local faults = require "faults"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local lfs = require "lfs"
local programs = require "spec.support.workloads"

local FOREVER = 1 << 40

local function held(device)
  collectgarbage()
  collectgarbage() -- what finalisers let go of
  gb.empty_cache()
  if device ~= "cpu" then
    return gb.counters().bytes_in_use
  end
  local files = 0
  for _ in lfs.dir "/proc/self/fd" do
    files = files + 1
  end
  return { bytes = gb.counters().bytes_in_use, blocks = faults.blocks(), files = files }
end

h.each_device("allocation failures #process", function(device)
  local path = h.temporary_folder()
  after_each(function()
    faults.watch()
  end)

  for _, program in ipairs(programs) do
    local name, compute = program[1], program[2]

    local function run()
      gb.manual_seed(1)
      return h.flat(compute(path))
    end

    it("in " .. name .. " are survived", function()
      local results = {}

      -- `count` requests fail, from each in turn. Returns how many runs ended in an error.
      local function sweep(kind, count)
        local errors = 0
        for first = 1, FOREVER do
          local label = ("%s, when %s request %d fails (%s)"):format(
            name,
            kind,
            first,
            count == 1 and "once" or "for good"
          )
          faults.watch(label)
          if kind == "tensor" then
            collectgarbage() -- or the last run's tensors would supply this one
          end
          local requests, ok, result = faults.starve(kind, first, count, run)
          if not ok and not (requests >= first and tostring(result):find "memory") then
            error(label .. ": " .. tostring(result))
          end
          results[label] = ok and result or run()
          errors = errors + (ok and 0 or 1)
          if requests < first then
            return errors
          end
        end
      end

      local function check_results()
        local expected = run()
        for label, result in pairs(results) do
          h.close(expected, result, 0, 0, label)
        end
        results = {}
      end

      -- The host's failures cut fused calls short, and a GPU would compile a kernel for every stump.
      local kinds = device == "cpu" and { "c", "tensor", "lua" } or { "tensor" }
      sweep(kinds[1], FOREVER) -- while the caches are still being filled
      check_results()
      local before = held(device)
      for _, kind in ipairs(kinds) do
        assert.is_true(sweep(kind, FOREVER) > 0)
        sweep(kind, 1)
      end
      check_results()
      assert.same(before, held(device))
      for file in lfs.dir(path ".") do
        assert.is_nil(file:match ".*%.part.*")
      end
    end)
  end
end)
