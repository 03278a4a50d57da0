local gb = require "gibbous"
local h = require "spec.support.helpers"

local function square_distance(a, b)
  local sum = 0
  for j, x in ipairs(a) do
    sum = sum + (x - b[j]) ^ 2
  end
  return sum
end

local function winner(weights, x)
  local best, least = 1, math.huge
  for unit, w in ipairs(weights) do
    local square = square_distance(w, x)
    if square < least then
      best, least = unit, square
    end
  end
  return best
end

local function strength(cols, a, b, sigma, radius)
  local q = ((a - 1) // cols - (b - 1) // cols) ^ 2 + ((a - 1) % cols - (b - 1) % cols) ^ 2
  return q <= radius ^ 2 and math.exp(-q / (2 * sigma ^ 2)) or 0
end

local function online_step(weights, cols, x, rate, sigma, radius)
  local best = winner(weights, x)
  for unit, w in ipairs(weights) do
    local pull = rate * strength(cols, unit, best, sigma, radius)
    for j = 1, #w do
      w[j] = w[j] + pull * (x[j] - w[j])
    end
  end
end

local function new_map(rows, cols, dim, dtype)
  return gb.som.new { rows = rows, cols = cols, dim = dim, seed = 1, dtype = dtype }
end

h.each_device("a self-organising map", function()
  it("numbers its units along the rows", function()
    local map = new_map(2, 3, 2)
    assert.same({ { 1, 1 }, { 1, 2 }, { 1, 3 }, { 2, 1 }, { 2, 2 }, { 2, 3 } }, map.grid:totable())
    map.weights:copy_(gb.tensor { { 9, 9 }, { 9, 9 }, { 9, 9 }, { 3, 4 }, { 0, 1 }, { 1, 0 } })
    h.close({ 5, 1, 1 }, map:distances(gb.zeros(2))[{ { 4, 6 } }])
    assert.same({ 5, 2, 2 }, { map:best_match(gb.zeros(2)) })
    h.close({ 5, 1 }, map:winners(gb.tensor { { 0, 0 }, { 8, 8 } }))
    h.close(3, map:quantization_error(gb.tensor { { 0, 0 }, { 9, 14 } }))
  end)

  it("updates toward one sample", function()
    local map, x = new_map(4, 5, 3, "float64"), gb.tensor { 0.25, 0.5, 2 }
    local weights = map.weights:totable()
    online_step(weights, 5, x:totable(), 0.3, 1.5, 2)
    h.close(weights, map:update(x, map:best_match(x), { rate = 0.3, sigma = 1.5, radius = 2 }).weights, 1e-15)
  end)

  local sizes = { { 1, 1, 1 }, { 5, 7, 3 }, { 40, 40, 5 }, { 6, 5, 100 }, { 9, 10, 784 }, { 70, 60, 20 } }
  -- Each form of the kernel that holds a map in registers, and a map too wide for it.
  table.move(
    { { 41, 41, 2 }, { 50, 45, 3 }, { 9, 9, 12 }, { 31, 29, 16 }, { 4, 3, 1030 } },
    1,
    5,
    #sizes + 1,
    sizes
  )
  for _, size in ipairs(sizes) do
    local rows, cols, dim = table.unpack(size)
    it(
      ("of %d x %d x %d runs many online steps as it would one by one #kernels"):format(rows, cols, dim),
      function()
        local samples, steps = h.matrix(10, dim, h.dyadic), 12
        local options = { order = {}, rate = {}, sigma = {}, radius = 3 }
        for t = 1, steps do
          options.order[t], options.rate[t], options.sigma[t] = math.random(10), 0.5 / t, 3 - t / 5
        end
        for dtype, tolerance in pairs { float32 = 1e-6, float64 = 1e-14 } do
          local map = new_map(rows, cols, dim, dtype)
          local weights = map.weights:totable()
          for t = 1, steps do
            online_step(weights, cols, samples[options.order[t]], options.rate[t], options.sigma[t], 3)
          end
          h.close(weights, map:online_steps(gb.tensor(samples), options).weights, tolerance)
        end
      end
    )
  end

  it("keeps to that over a long run #kernels", function()
    for _, size in ipairs { { 3, 4, 2, 2500 }, { 5, 5, 600, 70 } } do
      local rows, cols, dim, steps = table.unpack(size)
      local map, samples = new_map(rows, cols, dim), h.matrix(steps, dim, h.dyadic)
      local weights = map.weights:totable()
      for _, x in ipairs(samples) do
        online_step(weights, cols, x, 0.05, 0.7, 2)
      end
      h.close(
        weights,
        map:online_steps(gb.tensor(samples), { rate = 0.05, sigma = 0.7, radius = 2 }).weights,
        1e-5
      )
    end
  end)

  it("picks the winner that float32 sums would miss #kernels", function()
    for _, side in ipairs { 3, 20, 70 } do
      for _, scale in ipairs { 1, 2 ^ 100, 2 ^ -100 } do -- at which squares overflow, and underflow
        local map, units = new_map(side, side, 6), side * side
        map.weights:fill_(scale)
        map.weights[{ {}, 6 }] = 2 ^ -14 * scale
        map.weights[{ { units - 1, units }, 6 }] = 0
        map:online_steps(gb.zeros(1, 6), { rate = 1, radius = 0 })
        h.close({ units - 1 }, map.weights[{ {}, 1 }]:eq(0):flatnonzero())
      end
    end
  end)

  it("too large for any chip's shared memory does too #large", function()
    local X, map, twin = gb.rand(4, 3000), new_map(64, 64, 3000), new_map(64, 64, 3000)
    map:online_steps(X, { rate = 0.5, sigma = 4 })
    for _, x in X:rows() do
      twin:update(x, (twin:best_match(x)), { rate = 0.5, sigma = 4 })
    end
    assert.is_true(gb.allclose(map.weights, twin.weights, { rtol = 1e-6 }))
  end)

  it("takes a batch step to the neighbourhood's weighted means #kernels", function()
    local map, samples =
      new_map(4, 6, 5), h.matrix(300, 5, function()
        return h.to_float32(math.random())
      end)
    local weights = map.weights:totable()
    local winners = h.list(#samples, function(i)
      return winner(weights, samples[i])
    end)
    local expected = h.matrix(24, 5, function(unit, j)
      local sum, total = 0, 0
      for i, x in ipairs(samples) do
        local pull = strength(6, unit, winners[i], 1.2, 2.5)
        sum, total = sum + pull * x[j], total + pull
      end
      return sum / total
    end)
    h.close(expected, map:batch_step(gb.tensor(samples), { sigma = 1.2, radius = 2.5 }).weights, 2e-7)
  end)

  it("smooths a large map in pieces, and many rows in pieces #large", function()
    local map = new_map(70, 70, 1)
    map.weights:sequence_(1)
    h.close(gb.range(1, 4900) + 0.25, map:batch_step(map.weights + 0.25, { radius = 0 }).weights)
    local small = new_map(1, 2, 1)
    small.weights:sequence_(0)
    local X = (gb.range(1, (1 << 22) + 2) % 2):unsqueeze(2) * 0.75
    h.close({ 0, 0.75 }, small:batch_step(X, { radius = 0 }).weights)
    assert.equal(#X // 2, small:winners(X):count(2))
  end)

  it("leaves a unit that wins nothing where it is", function()
    local map = new_map(1, 3, 1)
    map.weights = gb.tensor { { 0 }, { 10 }, { 20 } }
    h.close({ 2, 10, 20 }, map:batch_step(gb.tensor { { 1 }, { 3 } }, { radius = 0 }).weights)
  end)

  it("starts among the data", function()
    local X = gb.randn(2000, 3) * gb.tensor { 1, 10, 0.01 } + 5
    local sheet = new_map(3, 5, 3):init(X).weights:reshape(3, 5, 3)
    h.close(X:mean(1), sheet[{ 2, 3 }], 1e-5)
    h.close({ 0, 20, 0 }, (sheet[{ 2, 5 }] - sheet[{ 2, 1 }]):abs(), 0.05, 20)
    h.close({ 2, 0, 0 }, (sheet[{ 3, 3 }] - sheet[{ 1, 3 }]):abs(), 0.05, 2)
    local drawn = new_map(3, 5, 3):init(X, { method = "sample" }).weights
    h.close({ 0, 15 }, { gb.knn.search(X, drawn, 1):max(), #drawn[{ {}, 1 }]:unique() })
    local uniform = new_map(3, 5, 3):init(X, { method = "uniform" }).weights
    assert.is_true((uniform:ge(X:min(1)) & uniform:le(X:max(1))):all())
    h.close(gb.ones(4, 2), new_map(2, 2, 2):init(gb.ones(1, 2)).weights)
  end)

  for _, mode in ipairs { "batch", "online" } do
    it("learns an ordered sheet by " .. mode .. " training, with the same bits from one seed", function()
      local X, epochs = gb.rand(1500, 2), {}
      local function train(on_epoch)
        return new_map(6, 6, 2):train(X, { mode = mode, epochs = 8, on_epoch = on_epoch })
      end
      local global = gb.rng_state()
      local map = train(function(epoch)
        epochs[#epochs + 1] = epoch
      end)
      assert.same(global, gb.rng_state())
      assert.same({ 1, 2, 3, 4, 5, 6, 7, 8 }, epochs)
      assert.is_true(map:quantization_error(X) < 0.075) -- a perfect 6 x 6 lattice has 0.064
      local sheet = map.weights:reshape(6, 6, 2)
      assert.is_true(math.max(sheet:diff(1):norm2(3):max(), sheet:diff(2):norm2(3):max()) < 0.3)
      for _ = 1, 4 do
        assert.is_true(gb.equal(map.weights, train().weights))
      end
    end)
  end

  it("follows schedules, and keeps weights that were set by hand", function()
    local function trained(rate)
      local map = new_map(1, 1, 1)
      map.weights:fill_(0)
      return map:train(gb.ones(1, 1), { mode = "online", steps = 3, rate = rate }).weights
    end
    h.close(1 - 0.5 ^ 3, trained(0.5), 1e-7)
    h.close(1 - 0.6 * 0.8 * 0.9, trained { 0.4, 0.1 }, 1e-7)
    h.close(
      1 - 5 / 6 * 4 / 6 * 3 / 6,
      trained(function(t, steps)
        return t / steps / 2
      end),
      1e-7
    )
  end)

  it("refuses bad input, and is unchanged by it", function()
    local map, X, bad = new_map(2, 2, 2), gb.ones(3, 2), gb.tensor { { 1, 2 }, { h.NAN, 3 } }
    local before = map.weights:clone()
    for _, method in ipairs { "train", "init", "batch_step", "online_steps", "winners" } do
      h.fails("gb.som:" .. method .. ": X must hold finite numbers, got NaN in row 2", map[method], map, bad)
    end
    h.fails("X must have 2 columns", map.train, map, gb.ones(3, 3))
    h.fails("in 1..3, got 4", map.online_steps, map, X, { order = { 1, 4 } })
    h.fails("one value for each of the 3 steps", map.online_steps, map, X, { rate = { 1, 1 } })
    h.fails(
      "sigma must be finite and positive, got 0",
      map.online_steps,
      map,
      X,
      { sigma = gb.tensor { 1, 0, 1 } }
    )
    h.fails("sigma[2] must be positive", map.train, map, X, { sigma = { 1, 0 } })
    h.fails("sigma must be finite and positive, got -1", map.train, map, X, { sigma = -1 })
    h.fails("unit must be in 1..4, got 5", map.update, map, X[1], 5)
    h.fails('belong to mode = "online"', map.train, map, X, { steps = 5 })
    h.fails("rows must be a whole number, got nil", gb.som.new, { cols = 1, dim = 1 })
    assert.is_true(gb.equal(before, map.weights))
  end)
end)
