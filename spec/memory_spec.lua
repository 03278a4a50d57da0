local gb = require "gibbous"
local h = require "spec.support.helpers"

local MIB = 1 << 20

-- The most bytes in use while f runs, above those in use before.
local function peak_of(f)
  gb.empty_cache()
  gb.reset_peak()
  local before = gb.counters().bytes_in_use
  f()
  return gb.counters().bytes_peak - before
end

h.each_device("memory", function(device)
  it("is released by free and by <close>, with the views of it", function()
    local x = gb.ones(MIB)
    local view, held = x[{ { 1, 2 } }], gb.counters().bytes_in_use
    x:free()
    x:free()
    assert.equal(4 * MIB, held - gb.counters().bytes_in_use)
    h.fails("gb.sum: the tensor has been freed", gb.sum, x)
    h.fails("gb.logsumexp: the tensor has been freed", gb.logsumexp, view)
    h.fails("has been freed", gb.add, gb.ones(2), view)
    assert.equal("[freed tensor]", tostring(view))
    local escaped
    do
      local y <close> = gb.ones(3)
      escaped = y
    end
    h.fails("has been freed", gb.shape, escaped)
  end)

  it("stays when only a view is freed, or only a view is left", function()
    local x = gb.ones(2, 2)
    local row, other = x[1], x[2]
    row:free()
    h.fails("has been freed", gb.sum, row)
    assert.equal(4, x:sum())
    x = nil -- luacheck: ignore 311
    collectgarbage()
    assert.equal(2, other:sum())
  end)

  it("stays bounded when large tensors are dropped and nobody collects #large", function()
    assert.is_true(peak_of(function()
      for _ = 1, 100 do
        gb.empty(64 * MIB)
      end
    end) <= 4 * 256 * MIB)
  end)

  it("is reused for small results beside a large tensor #large", function()
    local large <close> = gb.ones(64 * MIB)
    local small = gb.ones(MIB // 4)
    local peak = peak_of(function()
      for _ = 1, 300 do
        small = small + 1
      end
    end)
    assert.is_true(peak <= (device == "cpu" and 2 * #large + 8 * MIB or 64 * MIB), peak)
  end)

  it("stays under four times the live tensors in an update loop, beside a large Lua heap #large", function()
    local heap = h.list(300000, function(i)
      return { i }
    end)
    local bytes = 16 * MIB
    assert.is_true(peak_of(function()
      local w, x = gb.zeros(bytes // 4), gb.ones(bytes // 4)
      for _ = 1, 100 do
        w = w + 0.1 * x
      end
      h.close(10, w[1], 1e-5)
    end) <= 4 * 2 * bytes)
    assert.equal(300000, #heap)
  end)

  it("stays under four times the live tensors when many are rebound in turn #large", function()
    local peak = peak_of(function()
      local weights, x = {}, gb.ones(MIB)
      for i = 0, 400 do
        weights[i % 32] = (weights[i % 32] or 0) + 0.1 * x
      end
      h.close(1.3, weights[0][1], 1e-6)
    end)
    assert.is_true(peak <= 4 * 33 * 4 * MIB + 256 * MIB)
  end)

  -- A collection reads the whole list, so the lengths at each one add up to the collector's work.
  for how, wrap in pairs { eagerly = function(f) return f end, ["in a fused call"] = gb.fuse } do
    it("is collected in linear time beside a growing list, with tensors made " .. how .. " #large", function()
      local STEPS, list, work, counting = 16000, {}, 0, true
      local counter = {}
      function counter.__gc()
        work = work + #list
        if counting then
          setmetatable({}, counter)
        end
      end
      local make = wrap(function()
        return gb.ones(100000)
      end)
      local peak = peak_of(function()
        setmetatable({}, counter)
        for step = 1, STEPS do
          for _ = 1, 30 do
            list[#list + 1] = { step }
          end
          make()
        end
      end)
      counting = false
      assert.is_true(work / STEPS < 50000, work / STEPS) -- one collection for each MiB would make it over 100,000
      assert.is_true(peak <= 2 * 1024 * collectgarbage "count")
    end)
  end

  it("is not spent on the temporaries of a composed function #large", function()
    local x = gb.rand(1024, 4096)
    assert.is_true(peak_of(function()
      x:logsumexp(2)
      x:dist(x)
      x:nanmean()
      x:uniform_(1, 2)
    end) < MIB)
  end)

  it("that cannot be had is a catchable error", function()
    local kept, total = gb.ones(3), gb.memory_info().total
    h.fails("gb.zeros: out of memory on " .. device, gb.zeros, total)
    h.fails("gb.empty: out of memory", gb.empty, total)
    h.fails("gb.add: out of memory", gb.add, kept[{ { 1, 1 } }]:expand(total), 1)
    h.fails("gb.sort: out of memory", gb.sort, kept[{ { 1, 1 } }]:expand(total))
    assert.equal(3, kept:sum())
  end)

  it("is taken back from dropped tensors before it runs out #large", function()
    local bytes = math.floor(math.min(gb.memory_info().total * 0.55, gb.memory_info().free * 0.8))
    for _ = 1, 3 do
      local old = gb.empty(bytes, { dtype = "uint8" })
      collectgarbage()
      assert.equal(bytes, #old)
    end
    gb.empty_cache()
    assert.equal(0, gb.memory_info().cached)
  end)
end)
