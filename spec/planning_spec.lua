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
    local samples, looped = gb.randn(20, 30), gb.randn(6, 30) * 0.1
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
