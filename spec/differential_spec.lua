-- Random calls, against NumPy and between devices. GIBBOUS_CASES=5000 runs the first 5,000 cases on every device,
-- and GIBBOUS_CASES=7001-7001 replays one.
local cases = require "spec.differential.cases"
local h = require "spec.support.helpers"

local first, last = (os.getenv "GIBBOUS_CASES" or ""):match "^(%d*)%-?(%d*)$"
first, last = last ~= "" and tonumber(first) or 1, tonumber(last) or tonumber(first)

-- A case costs a GPU about one new kernel.
local ON_EVERY_DEVICE, ON_THE_CPU, BATCH = last or 360, last or 1200, 2000

local function report(problems)
  assert(
    #problems == 0,
    ("%d differences\n%s"):format(#problems, table.concat(problems, "\n", 1, math.min(#problems, 40)))
  )
end

for _, device in ipairs(h.devices) do
  describe("random calls on " .. device, function()
    it("give what they give unfused on the CPU", function()
      local problems = {}
      for number = first, ON_EVERY_DEVICE do
        local case = cases.new(number)
        local want = cases.run(case, "cpu")
        problems[#problems + 1] = cases.difference(case, want, cases.run(case, device, true), "fused")
        if device ~= "cpu" then
          problems[#problems + 1] = cases.difference(case, want, cases.run(case, device), "eager")
        end
      end
      report(problems)
    end)
  end)
end

if h.with_python("numpy", "random calls against NumPy #process") then
  describe("random calls #process", function()
    local path = h.temporary_folder()

    it("give what NumPy gives", function()
      local problems = {}
      for start = first, ON_THE_CPU, BATCH do
        local list = h.list(math.min(BATCH, ON_THE_CPU - start + 1), function(i)
          return cases.new(start + i - 1)
        end)
        for i, want in ipairs(cases.run_in_numpy(list, path)) do
          for _, device in ipairs { "cpu", list[i].number <= ON_EVERY_DEVICE and h.gpu or nil } do
            problems[#problems + 1] = cases.difference(list[i], want, cases.run(list[i], device), device)
          end
        end
      end
      report(problems)
    end)
  end)
end
