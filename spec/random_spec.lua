local gb = require "gibbous"
local h = require "spec.support.helpers"
local core = require "gibbous.core"

local function philox(counter, key)
  local a, b, c, d, k0, k1 = counter[1], counter[2], counter[3], counter[4], key[1], key[2]
  for _ = 1, 10 do
    local p, q = 0xD2511F53 * a, 0xCD9E8D57 * c
    a, b, c, d =
      q >> 32 ~ b ~ k0, q & 0xFFFFFFFF, p >> 32 ~ d ~ k1, p & 0xFFFFFFFF
    k0, k1 = k0 + 0x9E3779B9 & 0xFFFFFFFF, k1 + 0xBB67AE85 & 0xFFFFFFFF
  end
  return { a, b, c, d }
end

-- The word for a flat position from 0.
local function word(seed, call, position)
  return philox(
    { position // 4, 0, call & 0xFFFFFFFF, call >> 32 },
    { seed & 0xFFFFFFFF, seed >> 32 }
  )[position % 4 + 1]
end

describe("the generator", function()
  it("has a reference that gives Random123's known answer", function()
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      philox({ 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 })
    )
  end)

  it("keeps the extreme words in range", function()
    for _, bits in ipairs { 0, 0xFFFFFFFF } do
      local single, double, normal, wide_normal = require("probe").transforms(bits)
      assert.is_true(single >= 0 and single < 1 and double >= 0 and double < 1)
      assert.is_true(math.abs(normal) < 7 and math.abs(wide_normal) < 9)
      assert.is_true(-gb.log1p(-single) < 17 and -gb.log1p(-double) < 37)
    end
  end)
end)

h.each_device("random numbers", function()
  local SEED = 0x123456789ABC

  it("are Philox words by seed, call and position, in bulk or not #kernels", function()
    gb.manual_seed(SEED)
    local draws = {
      gb.rand(4099),
      gb.empty(4100)[{ { 2, -1 } }]:uniform_(),
      gb.empty(7, 9):t():uniform_(),
      gb.empty(5, 3):uniform_(0, 2) / 2,
      gb.rand {},
    }
    for call, x in ipairs(draws) do
      h.close(
        h.list(x:numel(), function(i)
          return (word(SEED, call - 1, i - 1) >> 8) * 2 ^ -24
        end),
        x
      )
    end
    h.close(
      h.list(9, function(i)
        return ((word(SEED, 5, i - 1) << 32 | word(SEED, 5 | 1 << 63, i - 1)) >> 11)
          * 2 ^ -53
      end),
      gb.rand(9, h.F64)
    )
  end)

  it("stay in range where a seed gives the word 0 or 0xFFFFFFFF, in bulk or fused", function()
    for _, case in ipairs { { 627779616, 2, 0 }, { 1352247272, 0, 0xFFFFFFFF } } do
      local seed, position, bits = table.unpack(case)
      assert.equal(bits, word(seed, 0, position))
      for _, dtype in ipairs { "float32", "float64" } do
        local function draw(f)
          local options = { dtype = dtype }
          gb.manual_seed(seed)
          local alone = f(8, options)[position + 1]
          gb.manual_seed(seed)
          local in_a_rule = gb.fuse(function()
            return f(8, options) * 1
          end)
          assert.equal(alone, in_a_rule()[position + 1])
          return alone
        end
        local uniform, exponential = draw(gb.rand), draw(gb.rand_exponential)
        h.close(bits / 2 ^ 32, uniform, 1e-7)
        assert.is_true(uniform >= 0 and uniform < 1 and exponential >= 0 and exponential < 37)
        assert.is_true(math.abs(draw(gb.randn)) < 9)
      end
    end
  end)

  it("are normal by Box and Muller's transform, with the same bits in bulk or not #kernels", function()
    gb.manual_seed(SEED)
    local bulk = gb.randn(1001)
    h.close(
      h.list(1001, function(i)
        local pair = (i - 1) & ~1
        local radius = math.sqrt(-2 * math.log(h.to_float32(h.to_float32(word(SEED, 0, pair)) + 0.5) * 2 ^ -32))
        return radius * (i % 2 == 1 and math.cos or math.sin)(word(SEED, 0, pair + 1) * 2 ^ -31 * math.pi)
      end),
      bulk,
      2e-6
    ) -- a float32 angle
    gb.manual_seed(SEED)
    assert.is_true(gb.equal(bulk, gb.zeros(1001):add_normal_()))
    gb.manual_seed(SEED)
    assert.is_true(gb.equal(bulk, gb.zeros(1001, 2)[{ {}, 1 }]:normal_()))
  end)

  it("repeat from a seed or a saved state", function()
    gb.manual_seed(7)
    local first, state, second = gb.rand(5), gb.rng_state(), gb.rand(5)
    assert.is_false(gb.equal(first, second))
    gb.set_rng_state(state)
    assert.is_true(gb.equal(second, gb.rand(5)))
    gb.manual_seed(7)
    assert.is_true(gb.equal(first, gb.rand(5)))
  end)

  it("have the right moments", function()
    local n = 200000
    local rows = {
      { gb.rand(n), 1 / 2, 1 / 12 },
      { gb.randn(n, h.F64), 0, 1 },
      { gb.empty(n):uniform_(-1, 5), 2, 3 },
      { gb.uniform_sampler(2, 4)(n), 3, 1 / 3 },
      { gb.empty(n):normal_(3, 2), 3, 4 },
      { gb.ones(n):add_normal(0.5), 1, 0.25 },
      { gb.rand_exponential(n, 4), 1 / 4, 1 / 16 },
      { gb.randint(1, 6, n), 3.5, 35 / 12 },
      { gb.bernoulli(gb.full(n, 0.3)), 0.3, 0.21 },
      { gb.bernoulli(0.3, n), 0.3, 0.21 },
      { gb.full(n, 0.9):bernoulli_(), 0.9, 0.09 },
      { gb.poisson(0.5, n), 0.5, 0.5 },
      { gb.poisson(gb.full(n, 30)), 30, 30 },
      { gb.poisson(1e9, n, h.F64), 1e9, 1e9 },
    }
    for i, row in ipairs(rows) do -- five standard errors; the variance's allows for a heavy tail
      assert.is_true(math.abs(row[1]:mean() - row[2]) <= 5 * math.sqrt(row[3] / n), "mean " .. i)
      assert.is_true(math.abs(row[1]:var() / row[3] - 1) <= 5 * math.sqrt(9 / n), "variance " .. i)
    end
  end)

  it("follow the Poisson probabilities on both sides of the change of method #kernels", function()
    for _, rate in ipairs { 9.5, 10.5 } do
      local n, probability = 50000, math.exp(-rate)
      local counts = (gb.poisson(rate, n) + 1):bincount(60):totable()
      for k = 0, 25 do
        assert.is_true(math.abs(counts[k + 1] - n * probability) <= 5 * math.sqrt(n * probability) + 2, k)
        probability = probability * rate / (k + 1)
      end
    end
    h.fails("rates must be finite and not negative", gb.poisson, gb.tensor { 1, -1 })
  end)

  it("keep to their ranges", function()
    h.close({ -2, -1, 0, 1 }, gb.randint(-2, 1, 500):unique())
    h.close(h.list(300, math.tointeger), gb.randperm(300):sort())
    assert.is_true(gb.randperm(300):ne(gb.range(1, 300)):sum() > 280)
    h.close({ 0, 0, 1, 1 }, gb.tensor({ -1, 0, 1, 2 }):bernoulli())
    h.close({ 1 }, gb.empty(5000):uniform_(1, 1 + 2 ^ -23):unique())
    assert.is_true(core.uniform_between(gb.full(1, 1 - 2 ^ -24), 100, 101):item() < 101)
    h.fails("low must not exceed high", gb.randint, 2, 1, 3)
    h.fails("must be a float tensor", gb.normal_, gb.zeros(1, h.I64))
    h.fails("std must be at least 0", gb.normal_, gb.zeros(1), 0, -1)
    h.fails("rate must be positive", gb.rand_exponential, 3, 0)
  end)
end)

if h.with_gpu "one seed on two devices" then
  describe("one seed", function()
    it("gives the same draws on the CPU and the GPU", function()
      local function draw(device)
        gb.manual_seed(3)
        local at = { device = device }
        return {
          gb.randint(-5, 1 << 40, 999, at),
          gb.randperm(999, at),
          gb.poisson(4, 999, at),
          gb.poisson(400, 999, at),
          gb.rand(999, at),
        },
          gb.randn(999, { device = device, dtype = "float64" })
      end
      local exact, normal = draw "cpu"
      local gpu_exact, gpu_normal = draw(h.gpu)
      h.close(exact, gpu_exact)
      h.close(normal, gpu_normal, 1e-14)
    end)
  end)
end
