-- Tiny probabilities, and the digits of numbers in messages.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64 = h.F64

local function seeded(seed, f, ...)
  gb.manual_seed(seed)
  return f(...)
end

-- A seed, and a number of float32 draws of which the last is exactly 0, as one in 2^24 is.
local SEED, COUNT = 20524, 1553

h.each_device("gb.bernoulli", function()
  it("does not take a draw of 0 for an event of probability 1e-12", function()
    assert.equal(0, seeded(SEED, gb.rand, COUNT)[COUNT])
    assert.equal(0, seeded(SEED, gb.bernoulli, 1e-12, COUNT):sum())
    assert.equal(0, seeded(SEED, gb.bernoulli, gb.full(COUNT, 1e-12)):sum())
    assert.equal(0, seeded(SEED, gb.bernoulli_, gb.full(COUNT, 1e-12)):sum())
  end)

  it("decides rare outcomes by a float64 draw", function()
    local u = seeded(SEED, gb.rand, COUNT, F64)
    for _, p in ipairs { u[COUNT] * 0.99, u[COUNT] * 1.01 } do
      assert.is_true(seeded(SEED, gb.bernoulli, p, COUNT):equal(u:lt(p)))
      assert.is_true(seeded(SEED, gb.bernoulli, gb.full(COUNT, p)):equal(u:lt(p)))
    end
    local high = seeded(1, gb.rand, 1 << 20, F64)
    assert.equal(#high - 1, seeded(1, gb.bernoulli, high:max(), #high):sum())
  end)

  it("decides the others by the float32 draw, even at its edge", function()
    local u = seeded(1, gb.rand, 1000)
    assert.equal(0, seeded(1, gb.bernoulli, u):sum())
    assert.equal(1000, seeded(1, gb.bernoulli, u * (1 + 2 ^ -23)):sum())
    assert.is_true(seeded(1, gb.bernoulli, 0.3, 1000):equal(u:lt(0.3)))
    h.close({ 0, 0, 1, 1, 0 }, gb.tensor({ -1, 0, 1, 3e38, h.NAN }):bernoulli())
  end)
end)

h.each_device("a number in a message", function()
  it("has the digits that tell it from its neighbours", function()
    h.fails("got 6.999999999999999", gb.zeros, 0.7 / 0.1)
    h.fails("got 1.0000000000000002", gb.quantile, gb.ones(2), 1 + 2 ^ -52)
    h.fails("got 0.30000000000000004 and 0.3", gb.uniform_, gb.ones(2), 0.1 + 0.2, 0.3)
    h.fails("got 0.30000000000000004 and 0.3", gb.uniform_sampler, 0.1 + 0.2, 0.3)
    h.fails("got -1.0000001", gb.var, gb.ones(2), { ddof = -1.0000001 })
    h.fails("got 9007199254740993", gb.full, 1, 9007199254740993, { dtype = "int32" })
  end)

  it("has no more than those", function()
    for text, value in pairs { ["256.1"] = 256.1, ["300.0"] = 300.0, ["1e+300"] = 1e300, ["inf"] = math.huge } do
      local _, message = pcall(gb.full, 1, value, { dtype = "uint8" })
      assert.equal(text, message:match "got (.*)")
    end
  end)
end)
