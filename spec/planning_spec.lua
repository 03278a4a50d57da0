-- Which operations share a kernel, and that sharing changes no result.
local gb = require "gibbous"
local h = require "spec.support.helpers"

---Small whole numbers, whose sums are exact in any order.
local function whole(...)
  return gb.randint(-4, 4, { ... }):to "float32"
end

---The kernels that a scan runs at each step.
local function kernels_a_step(step, ...)
  gb.scan(step, ...)
  return tonumber(gb.explain():match "(%d+) kernels?")
end

h.each_device("a fused product with a vector", function()
  it("equals the eager one in every layout #kernels", function()
    local w, x, y = whole(7, 13), whole(13), whole(7)
    local products = {
      { w, x },
      { y, w },
      { w:t(), y },
      { x, w:t() },
      { x, x },
      { w, x:unsqueeze(2) },
      { y:unsqueeze(1), w },
      { y:unsqueeze(2), y[{ { 1, 1 } }] },
      { w[{ { 7, 1, -2 }, { 1, 13, 2 } }], y },
      { x:expand(7, 13), x },
      { w:to "int32", x },
      { w, x:to "float64" / 3 * 3 },
    }
    for i, pair in ipairs(products) do
      local fused = gb.fuse(gb.matmul)
      local want, got = gb.matmul(pair[1], pair[2]), fused(pair[1], pair[2])
      assert.same({ want:dtype(), want:shape(), want:totable() }, { got:dtype(), got:shape(), got:totable() }, i)
      assert.falsy(fused:explain():find ": matmul", i)
    end
  end)

  it("scales, adds to its destination, and may overwrite its vector", function()
    local w, x, sums = whole(9, 9), whole(9), whole(9, 2)
    local product, before = w:matmul(x), sums:clone()
    gb.fuse(function()
      w:matmul(x, { out = sums[{ {}, 2 }], alpha = 2, beta = -1 })
      w:matmul(x, { out = x })
    end)()
    assert.same(product:totable(), x:totable())
    assert.same(gb.stack({ before[{ {}, 1 }], 2 * product - before[{ {}, 2 }] }, 2):totable(), sums:totable())
  end)

  it("makes one kernel of Oja's rule #kernels", function()
    local function oja_of(w)
      return function(x)
        local y = w:matmul(x)
        w:add_(1e-2 * (y:outer(x) - (y * y):unsqueeze(2) * w))
      end
    end
    local samples, looped = gb.randn(20, 21), gb.randn(6, 21) * 0.1
    local fused, scanned = looped:clone(), looped:clone()
    for _, x in samples:rows() do
      oja_of(looped)(x)
      assert.equal(1, h.counted(gb.fuse(oja_of(fused)), x))
    end
    assert.equal(1, kernels_a_step(oja_of(scanned), samples))
    h.close(looped, fused, 1e-5) -- float32 sums in another order
    h.close(looped, scanned, 1e-5)
  end)
end)

---Runs f eagerly, fused and as a step. Checks that all give the same, and returns the fused call's count of kernels.
local function kernels_when_fused(f)
  local want, got = f(), nil
  local count = h.counted(function()
    got = gb.fuse(f)()
  end)
  assert.same({ want:dtype(), want:shape(), want:totable() }, { got:dtype(), got:shape(), got:totable() })
  assert.same(want:totable(), gb.scan(f, 2)[2]:totable())
  return count
end

h.each_device("a fused roll, join, flip or slice", function()
  it("shares a kernel with what reads it #kernels", function()
    local x, y = whole(3, 4), whole(3, 2):to "int32"
    local readers = {
      function()
        return x:roll(1, 1) - x:roll(-1, 2) * x:flip()
      end,
      function()
        return (x:roll(2, 2) * x):sum(2)
      end,
      function()
        return x[{ {}, { 2, 4 } }] - x[{ {}, { 1, 3 } }]
      end,
      function()
        return gb.cat({ y, x, y[{ {}, { 1, 1 } }] }, 2) * 2
      end,
      function()
        return x:matmul(gb.cat { y[1], y[3] })
      end,
    }
    for i, reader in ipairs(readers) do
      assert.equal(1, kernels_when_fused(reader), i)
      assert.equal(1, kernels_a_step(reader, 2), i)
    end
  end)

  it("rolls by any shift, in any layout and type", function()
    local x = whole(3, 37, 20)
    for _, view in ipairs { x, x:transpose(1, 3), x:gt(0), x[{ {}, { 37, 1, -3 } }], whole(2, 1100):to "float64" } do
      for axis = 1, view:ndim() do
        for _, shift in ipairs { 0, 1, -1, 17 } do
          local size = view:size(axis)
          local want = view:index_select((gb.range(0, size - 1):to "int64" - shift) % size + 1, axis)
          assert.is_true(view:roll(shift, axis):eq(want):all())
          assert.is_true(gb.fuse(gb.roll)(view, shift, axis):eq(want):all())
        end
      end
    end
  end)

  it("joins bools, and parts that are empty", function()
    local flags = whole(5):gt(0)
    kernels_when_fused(function()
      return gb.cat { gb.zeros(0, { dtype = "bool" }), flags, flags:logical_not(), gb.zeros(0, { dtype = "bool" }) }
    end)
  end)

  it("never stores the indices of a roll of what was just computed #kernels", function()
    local x = whole(40, 50)
    local function step()
      return (x * 2):roll(1, 2) + 1
    end
    assert.equal(2, kernels_when_fused(step))
    assert.is_true(kernels_a_step(step, 2) <= 2) -- a GPU joins them
    assert.falsy(gb.explain():find "int64 = load")
  end)

  it("makes two kernels of reaction and diffusion, at any size #kernels", function()
    for _, size in ipairs { 5, 256, 600 } do
      local function rule_of(u)
        return function()
          u:add_(0.1 * (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u + u - u * u * u))
        end
      end
      local looped = gb.rand(size, size)
      local fused, scanned = looped:clone(), looped:clone()
      rule_of(looped)()
      assert.equal(2, h.counted(gb.fuse(rule_of(fused))))
      assert.is_true(kernels_a_step(rule_of(scanned), 1) <= 2)
      assert.is_true(looped:eq(fused):all() and looped:eq(scanned):all())
    end
  end)
end)

h.each_device("the planner", function(device)
  it("lets a gather feed a reduction #kernels", function()
    local v, w, sources = whole(50), whole(50, 7), gb.randint(1, 50, { 50, 7 })
    local gathers = {
      function()
        return (w * v[sources]):sum(2)
      end,
      function()
        return w[sources]:sum(2)
      end,
      function()
        return w:t():index_select(sources[1], 2):max(2)
      end,
    }
    for i, gather in ipairs(gathers) do
      assert.equal(1, kernels_when_fused(gather), i)
    end
  end)

  it("repeats a costly functor in every row only while that is cheaper than a kernel #kernels", function()
    local function kernels_for(rows, columns)
      local w, x = gb.randn(rows, columns), gb.randn(columns)
      return h.counted(gb.fuse(function()
        w:add_(x:exp():sin())
      end))
    end
    assert.equal(1, kernels_for(4, 30))
    assert.equal(device == "cpu" and 2 or 1, kernels_for(64, 784))
    assert.equal(2, kernels_for(512, 512))
  end)

  it("gives the bits of eager calls when a row's later passes use what an earlier one computed", function()
    for _, shape in ipairs { { 700, 3 }, { 37, 101 }, { 30, 700 }, { 2, 9000 } } do
      local x = gb.randn(shape)
      kernels_when_fused(function()
        local z = x:tanh()
        local powers = (z - z:max(2, { keepdims = true })):exp()
        return powers / powers:min(2, { keepdims = true }) + z
      end)
    end
  end)

  it("reads a tensor before it stores a value that was computed earlier into it", function()
    local x, w = whole(64), whole(64)
    local want = { (w * 2):totable(), (x + 1):totable() }
    local doubled = gb.fuse(function()
      local next_w, result = x + 1, w * 2
      w:copy_(next_w)
      return result
    end)()
    assert.same(want, { doubled:totable(), w:totable() })
  end)
end)
