local gb = require "gibbous"
local h = require "spec.support.helpers"
local check = require "spec.support.neighbors"

local METRICS = {
  manhattan = function(a, b)
    return math.abs(a[1] - b[1]) + math.abs(a[2] - b[2]) + math.abs(a[3] - b[3])
  end,
  chebyshev = function(a, b)
    return math.max(math.abs(a[1] - b[1]), math.abs(a[2] - b[2]), math.abs(a[3] - b[3]))
  end,
  cosine = function(a, b)
    local function dot(x, y)
      return x[1] * y[1] + x[2] * y[2] + x[3] * y[3]
    end
    return 1 - dot(a, b) / math.sqrt(dot(a, a) * dot(b, b))
  end,
}

local function cloud(n, d, f)
  return h.matrix(n, d, f or h.gaussian)
end

h.each_device("exact neighbours", function()
  local sizes = { -- n, d, queries, k
    { 1, 1, 1, 1 },
    { 131, 2, 3, 131 },
    { 400, 784, 5, 1 },
    { 1500, 33, 130, 5 },
    { 2100, 96, 257, 10 },
    { 3000, 128, 129, 3 },
    { 5000, 7, 40, 100 },
    { 4000, 4, 20, 1 }, -- groups of 32
    { 30000, 3, 9, 2 }, -- groups of 64
    { 40000, 2, 2, 600 }, -- too many to sort in shared memory
    { 2500, 3, 2, 2500 },
    { 6000, 3, 130, 1 }, -- Hopper's scan, with groups of 64
    { 4000, 4, 300, 1 }, -- and of 32
    { 2000, 20, 513, 2 }, -- and of 16
    { 700, 200, 140, 3 }, -- its shorter ring
    { 700, 300, 140, 3 }, -- queries that do not stay in it
    { 1, 5, 1030, 1 }, -- podiums
    { 150, 40, 2500, 1 },
    { 70, 290, 1200, 1 },
  }
  for _, size in ipairs(sizes) do
    local n, d, m, k = table.unpack(size)
    it(("are found among %d x %d for %d queries and k = %d #kernels"):format(n, d, m, k), function()
      for _, dtype in ipairs { "float32", "float64" } do
        check(cloud(n, d), cloud(m, d), k, dtype, n > 1e4 and 3 or 8)
      end
    end)
  end

  local distributions = {
    ["shifted far from zero"] = function()
      return 1000 + h.gaussian()
    end,
    ["in tight, distant clusters"] = function(i, j)
      return (i % 3 * j % 7) * 1e5 + h.gaussian()
    end,
    ["with one wild cell"] = function(i, j)
      return i == 5 and j == 2 and -9999e3 or h.gaussian()
    end,
    ["with columns of very different scales"] = function(_, j)
      return h.gaussian() * 10.0 ^ (3 * j - 12)
    end,
    ["full of ties"] = function()
      return math.random(0, 1)
    end,
    ["that are all the same"] = function()
      return 0.1
    end,
    ["that are huge"] = function()
      return h.gaussian() * 1e18
    end,
    ["that are tiny"] = function()
      return h.gaussian() * 1e-30
    end,
  }
  for name, f in pairs(distributions) do
    it("are found among points " .. name .. " #kernels", function()
      local points = cloud(6000, 8, f)
      check(points, cloud(70, 8, f), 4, "float32", 6)
      check(points, nil, 2, "float64", 3)
    end)

    it("are found, for many queries, among a few points " .. name, function()
      check(cloud(140, 8, f), cloud(3000, 8, f), 1, "float32", 300)
    end)
  end

  it("are found for queries far outside the points, among ordinary ones #kernels", function()
    check(
      cloud(5000, 6),
      cloud(9, 6, function(i)
        return h.gaussian() * (i % 2 == 0 and 10.0 ^ i or 1)
      end),
      3,
      "float32"
    )
  end)

  it("are found on a small, smooth sheet that the queries are far from", function()
    local sheet = cloud(1024, 6, function(i, j)
      return j == 1 and i // 32 * 1e-3 or j == 2 and i % 32 * 1e-3 or h.gaussian() * 1e-6
    end)
    local queries = cloud(17000, 6, function(_, j)
      return j <= 2 and math.random() * 0.04 or h.gaussian()
    end)
    check(sheet, queries, 1, "float32", 60)
    check(sheet, table.move(queries, 1, 200, 1, {}), 2, "float32", 60)
  end)

  it("are found for one query by a wide block #kernels", function()
    local X = gb.randn(270000, 20)
    local _, expected = (X:to "float64" - 0.5):sum_squares(2):topk(60, { largest = false })
    h.close(expected, (select(2, gb.knn.search(X, gb.full({ 1, 20 }, 0.5), 60))))
  end)

  it("are found among many points, for one query and for hundreds", function()
    local X, Q = gb.randn(1100001, 2), gb.randn(600, 2)
    local model <close> = gb.knn.new({ k = 3 }):fit(X)
    local _, rows = model:kneighbors(Q)
    for _, i in ipairs { 1, 200, 600 } do
      local _, expected = (X:to "float64" - Q[i]):sum_squares(2):topk(3, { largest = false })
      h.close({ expected, expected }, { rows[i], (select(2, model:kneighbors(Q[{ { i, i } }]))) })
    end
  end)

  it("are the same for many queries at once as for a few at a time #large", function()
    local model <close> = gb.knn.new({ k = 1 }):fit(gb.rand(1000, 64):round_())
    local Q = gb.rand(gb.device() ~= "cpu" and 4e6 or 2e4, 64):mul_(4):round_():div_(4)
    local distances, rows = model:kneighbors(Q)
    for first = 1, #Q, #Q // 20 - 1 do
      local part = { { first, first + 99 } }
      h.close({ model:kneighbors(Q[part]) }, { distances[part], rows[part] })
    end
  end)

  it("are found among more equal points than a list of groups holds #kernels", function()
    local X = gb.ones(140000, 2)
    X[139999] = 0.5
    h.close({ 139999, 1, 2 }, select(2, gb.knn.search(X, gb.zeros(1, 2), 3)))
  end)

  it("do not depend on the batch, even past the scratch budget #large", function()
    local on_gpu = gb.device() ~= "cpu"
    local X, Q = gb.randn(on_gpu and 2e6 or 2e4, 10), gb.randn(on_gpu and 30000 or 700, 10)
    local model <close> = gb.knn.new({ k = 3 }):fit(X)
    gb.empty_cache()
    gb.reset_peak()
    local before = gb.counters().bytes_in_use
    local distances, rows = model:kneighbors(Q)
    assert.is_true(gb.counters().bytes_peak - before < 2 ^ 31)
    for _, i in ipairs { 1, #Q // 2, #Q } do
      h.close({ model:kneighbors(Q[{ { i, i } }]) }, { distances[i], rows[i] })
      h.close(select(2, (X:to "float64" - Q[i]):sum_squares(2):topk(3, { largest = false })), rows[i])
    end
  end)

  for metric, distance in pairs(METRICS) do
    it("are found by " .. metric .. " distance, which gb.cdist gives too #kernels", function()
      for _, case in ipairs { { 40, "float32" }, { 3000, "float32" }, { 3000, "float64" } } do
        local points, queries = cloud(case[1], 3), cloud(5, 3)
        local X, Q = gb.tensor(points, { dtype = case[2] }), gb.tensor(queries)
        local distances, rows = gb.knn.search(X, Q, 6, { metric = metric })
        for i, query in ipairs(queries) do
          local all, order = {}, h.list(#points, math.tointeger)
          for j, point in ipairs(points) do
            all[j] = distance(query, point)
          end
          table.sort(order, function(a, b)
            return all[a] < all[b] or all[a] == all[b] and a < b
          end)
          h.close(table.move(order, 1, 6, 1, {}), rows[i])
          h.close({ all[order[6]], all }, { distances[i][6], gb.cdist(Q, X, { metric = metric })[i] }, 1e-7)
        end
      end
    end)
  end

  it("have cosine distances whose bits depend on neither the batch nor the layout", function()
    local X = gb.randn(300, 7, h.F64) + 1e6
    local distances, rows = gb.knn.search(X, X, 4, { metric = "cosine" })
    h.close(gb.zeros(300), distances[{ {}, 1 }])
    for _, count in ipairs { 1, 3, 40 } do
      local first = { { 1, count } }
      h.close(
        { distances[first], rows[first] },
        { gb.knn.search(X, X[first]:t():clone():t(), 4, { metric = "cosine" }) }
      )
    end
  end)

  it("include each point itself, at exactly 0", function()
    local X = gb.tensor(h.matrix(32, 64, function(i, j)
      return i * j % 17 / 7 + i
    end))
    h.close({ gb.zeros(32), gb.range(1, 32) }, { gb.knn.search(X, X, 1) })
  end)

  it("are told apart far from zero, and tie to the lower row", function()
    h.close(
      { 1, 2, 3, 3, 2, 1 },
      { gb.knn.search(gb.tensor { { 100000 }, { 100001 }, { 100004 } }, gb.tensor { { 100003 } }, 3) }
    )
    local model = gb.knn.new():fit(gb.tensor { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } })
    for k = 1, 4 do
      h.close(h.list(k, math.tointeger), select(2, model:kneighbors(gb.zeros(1, 2), k)))
    end
    h.close({ 0, 0, 0, 2, 1, 1 }, { gb.knn.search(gb.ones(3, 2), nil, 1) })
  end)
end)

h.each_device("a kNN model", function()
  local function line(...)
    return gb.tensor({ ... }):unsqueeze(2)
  end

  it("votes, with ties to the lowest label", function()
    local X, labels = line(0, 1, 2, 10, 11), gb.tensor({ 7, -3, 7, 0, 0 }, { dtype = "int32" })
    local predicted = gb.knn.new({ k = 3 }):fit(X, labels):predict(line(1, 9, 100))
    assert.same({ "int32", { 7, 0, 0 } }, { predicted:dtype(), predicted:totable() })
    h.close({ -3 }, gb.knn.new({ k = 2 }):fit(X, labels):predict(line(0)))
    h.close({ -3, 7 }, gb.knn.new({ k = 1 }):fit(X, labels):predict()[{ { 1, 2 } }])
    h.close(
      { -3, -3, 7 },
      gb.knn.new({ k = 3, weights = "distance" }):fit(X, labels):predict(line(1, 1.1, 1.6))
    )
    assert.same({ 0 }, gb.knn.new({ k = 3 }):fit(X, labels):predict(gb.zeros(0, 1)):shape())
  end)

  it("averages for regression", function()
    local X, y = line(0, 1, 4), gb.tensor { 10, 20, 50 }
    h.close({ 15 }, gb.knn.new({ k = 2, task = "regress" }):fit(X, y):predict(line(0.25)))
    h.close(
      { 12.5, 50 },
      gb.knn.new({ k = 2, task = "regress", weights = "distance" }):fit(X, y):predict(line(0.25, 4)),
      1e-7
    )
    h.close(
      { 15, -15 },
      gb.knn.new({ k = 2, task = "regress" }):fit(X, gb.stack({ y, -y }, 2)):predict(line(0))
    )
  end)

  it("keeps its own copy, in a type that holds the points", function()
    local X = gb.tensor({ { 1 << 30 }, { (1 << 30) + 1 } }, h.I64)
    local model = gb.knn.new({ k = 1 }):fit(X)
    local Q = X[{ { 2, 2 } }]:clone()
    X:fill_(0)
    h.close({ 0, 2 }, { model:kneighbors(Q) })
  end)

  it("refuses bad input, and is unchanged by it", function()
    local model = gb.knn.new { k = 4 }
    h.fails("call fit first", model.kneighbors, model, line(0))
    model:fit(line(1, 2))
    h.fails(
      "gb.knn:kneighbors: k must be in 1..2 (the number of points), got 4",
      model.kneighbors,
      model,
      line(0)
    )
    h.fails("k must be in 1..1 (the number of other points), got 2", model.kneighbors, model, nil, 2)
    h.fails("k = 4 neighbours, got 0 points", model.fit, model, gb.zeros(0, 1))
    h.fails(
      "gb.knn:fit: X must hold finite numbers, got NaN in row 2",
      model.fit,
      model,
      gb.tensor { { 1, 2 }, { h.NAN, 3 } }
    )
    h.fails(
      "Q must hold finite numbers, got an infinity in row 3",
      model.kneighbors,
      model,
      line(0, 0, h.INF),
      1
    )
    h.fails("Q must have the 1 columns", model.kneighbors, model, gb.ones(1, 2), 1)
    h.fails("one entry for each of the 2 points", model.fit, model, line(5, 6), gb.ones(3))
    h.fails("no labels", model.predict, model, line(0))
    h.fails("gb.knn.search: k must be in 1..2", gb.knn.search, line(1, 2), line(0), 3)
    h.fails('metric must be "euclidean"', gb.knn.new, { metric = "hamming" })
    h.fails("no direction, got one in row 2", gb.knn.search, line(1, 0), line(1), 1, { metric = "cosine" })
    h.fails("with a colon", model.fit, line(1))
    h.close({ 1, 1 }, { model:kneighbors(line(0), 1) })
  end)

  it("releases its memory when freed, and may be freed twice", function()
    local X = gb.randn(5000, 64)
    local model = gb.knn.new():fit(X)
    collectgarbage()
    local held = gb.counters().bytes_in_use
    model:free()
    model:free()
    assert.is_true(held - gb.counters().bytes_in_use >= 6 * X:numel())
    h.fails("has been freed", model.kneighbors, model, X)
  end)
end)
