-- Long runs, each in a process of its own so that its peak is its own.
local h = require "spec.support.helpers"

local MIB = 1 << 20

-- The numbers that `code` returns, after the peaks of the tensors and of the whole process, in bytes.
local function run(device, code)
  local output, status = h.gibbous(("--device %s -e %s"):format(
    device,
    h.quote(([[
      local results = { (function() %s end)() }
      local process = io.open("/proc/self/status"):read("a")
      local kibibytes = process:match "VmHWM:%%s*(%%d+)" or process:match "VmRSS:%%s*(%%d+)"
      print(gb.counters().bytes_peak, kibibytes * 1024, table.unpack(results))]]):format(code))
  ))
  assert(status == 0, output)
  local numbers = {}
  for word in output:gmatch "%S+" do
    numbers[#numbers + 1] = tonumber(word)
  end
  return table.unpack(numbers)
end

h.each_device("a long run", function(device)
  it("of ten million small operations stays small", function()
    local loop = "local x, one = gb.zeros(16), gb.ones(16) for _ = 1, %d do x = x + one end return x[1]"
    local _, at_start = run(device, loop:format(1))
    local tensors, process, total = run(device, loop:format(1e7))
    assert.is_true(total == 1e7 and tensors < 256 * MIB)
    assert.is_true(process - (device == "cpu" and 0 or at_start) < 200e6)
  end)

  it("that rebinds many large weights beside a big Lua heap stays under four times its live tensors", function()
    local tensors, _, weight, entries = run(
      device,
      [[
      local heap, weights, x = {}, {}, gb.ones(1 << 21)
      for i = 1, 3e6 do heap[i] = { i } end
      local step = gb.fuse(function(w) return w + 0.1 * x end)
      for t = 0, 48 * 100 - 1 do
        local w = weights[t % 48] or gb.zeros_like(x)
        weights[t % 48], heap[t + 1] = t % 2 == 0 and step(w) or w + 0.1 * x, { t }
      end
      return weights[47][-1], #heap]]
    )
    h.close({ 10, 3e6 }, { weight, entries }, 1e-5)
    assert.is_true(tensors <= 4 * 49 * 8 * MIB + 256 * MIB)
  end)

  it("of the demo's work on ten times the rows takes at most ten times the memory", function()
    local demo = [[
      local images = gb.randint(0, 255, { %d, 784 }, { dtype = "uint8" })
      local labels, asked = gb.randint(0, 9, #images), { { 1, 1000 } }
      gb.reset_peak()
      gb.pearson(images[{ {}, 406 }], images[{ {}, 407 }])
      gb.som.new({ rows = 20, cols = 20, dim = 784 }):train(images / 255, { epochs = 2 })
      collectgarbage() -- when the scaled copy goes would otherwise depend on timing; the spec above bounds that
      return gb.knn.new({ k = 1 }):fit(images, labels):predict(images[asked]):eq(labels[asked]):mean()]]
    local small, _, right = run(device, demo:format(60000))
    local large, _, still_right = run(device, demo:format(600000))
    assert.same({ 1, 1 }, { right, still_right })
    assert.is_true(large <= 10 * small)
  end)
end)
