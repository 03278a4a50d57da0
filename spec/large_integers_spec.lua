-- Integers up to 2^53 survive the algorithms: moving the data far from 0 changes nothing that depends on differences.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64, I64 = h.F64, h.I64
local ORIGINS = { 1700000000, -(1 << 40), (1 << 53) - 100 }
local SECONDS = { { 0 }, { 1 }, { 2 }, { 20 }, { 21 }, { 22 } }

local function results_for(X)
  local function kmeans()
    gb.manual_seed(3)
    return gb.kmeans(X, 3, { iterations = 0 })
  end
  local x, y = X:t()[1], X:t()[2]
  return {
    cdist = gb.cdist(X),
    manhattan = gb.cdist(X, { metric = "manhattan" }),
    knn = { gb.knn.search(X, nil, 3) },
    kmeans = { kmeans().labels, kmeans().inertia },
    cov = gb.cov(X),
    corrcoef = gb.corrcoef(X),
    spearman = gb.corrcoef(X, { method = "spearman" }),
    pearson = gb.pearson(x, y),
    std = { X:std(1), X:nanstd(1) },
    standardize = gb.stats.standardize(X),
    pca = { gb.stats.pca(X).variance, gb.stats.pca(X).scores },
    xcorr = gb.xcorr(x, y, 3, { center = true }),
    dist = gb.dist(x, y),
    softmax = X:softmax(1),
    confusion = gb.stats.confusion_matrix(x, y),
    difference = gb.image.central_diff(X, 1)[{ { 2, -2 } }],
    filter = gb.image.separable_filter(X, { 1, 0, -1 }, 1)[{ { 2, -2 } }],
    blur = gb.nn.blur1d(X, { 1, 0, -1 }, 1)[{ { 2, -2 } }],
    unpool = gb.nn.max_pool2d_backward(gb.ones(#X // 2, 1), X, 2),
    maxout = gb.nn.group_reduce_backward(gb.ones(#X, 1), X, 2, 2, { op = "max" }),
  }
end

h.each_device("large integers", function()
  it("give the results of small ones", function()
    local X = gb.randint(0, 40, { 24, 2 })
    local expected = results_for(X)
    for _, origin in ipairs(ORIGINS) do
      for name, result in pairs(results_for(X + origin)) do
        h.close(expected[name], result, 2e-6, 10, name .. " at " .. origin) -- most results are float32
      end
    end
  end)

  it("are clustered", function()
    for _, origin in ipairs(ORIGINS) do
      local clusters = gb.kmeans(gb.tensor(SECONDS, I64):expand(500, 6, 1):reshape(-1, 1) + origin, 2)
      h.close(4 * 500, clusters.inertia)
      h.close({ origin + 1, origin + 21 }, clusters.centers:flatten():sort())
    end
    h.close(4, gb.kmeans(gb.tensor(SECONDS, { dtype = "int32" }) + 1700000000, 2).inertia)
  end)

  it("keep float32 centres where those will do", function()
    assert.equal("float32", gb.kmeans(gb.tensor(SECONDS, I64), 2).centers:dtype())
    assert.equal("float32", gb.kmeans(gb.randint(0, 1 << 40, { 50, 2 }), 2).centers:dtype())
  end)

  it("are not rounded on their way into a density, a histogram or a confusion matrix", function()
    local x = gb.tensor({ 0, 1, 3 }, I64)
    h.close(gb.normal_pdf(1, 2)(x), gb.normal_pdf(1700000001, 2)(x + 1700000000), 1e-6)
    assert.equal("float32", gb.normal_logpdf(0, 1)(x):dtype())
    h.close({ 1, 1, 1 }, (x + 1700000000):histogram(3))
    h.close(1700000001, (x + 1700000000):median())
    local counts = gb.stats.confusion_matrix(x[{ { 1, 2 } }] + (1 << 24), gb.full(2, 1 << 24))
    h.close({ 1, 0, 1, 0 }, counts)
  end)

  it("are not rounded in summaries or predictions", function()
    local X = gb.tensor(SECONDS, I64) + 1700000000
    local summary = gb.stats.describe(X)
    h.close({ 1700000011, 1700000011, 1700000001.25 }, { summary.mean, summary.median, summary.q25 })
    h.close(1700000011, gb.stats.pca(X).mean)
    local model = gb.knn.new({ k = 3, task = "regress" }):fit(gb.tensor(SECONDS), X:flatten())
    h.close(1700000021, model:predict(gb.tensor { { 21 } }))
  end)

  it("find their neighbours among many float32 points", function()
    local points, Q = gb.randint(0, 500, { 3000, 4 }) * 128 + (1 << 30), gb.randint(0, 64000, { 20, 4 }) + (1 << 30)
    local _, expected = gb.cdist(Q:to "float64", points):topk(3, { largest = false })
    h.close(expected, (select(2, gb.knn.search(points:to "float32", Q, 3))))
  end)

  it("are measured exactly against float32 points", function()
    local model = gb.knn.new({ k = 2 }):fit(gb.tensor { { 1700000000 }, { 1700000128 } })
    local distances, rows = model:kneighbors(gb.tensor({ { 1700000003 }, { 1700000065 } }, I64))
    h.close({ 3, 125, 63, 65, 1, 2, 2, 1 }, { distances, rows })
    assert.equal("float32", distances:dtype())
  end)

  it("make a map float64, unless float32 was asked for", function()
    local X = gb.tensor(SECONDS, I64) + 1700000000
    for _, mode in ipairs { "batch", "online" } do
      local map = gb.som.new({ rows = 1, cols = 2, dim = 1, seed = 1 }):train(X, { mode = mode, sigma = 0.1 })
      h.close({ 3, 3 }, map:hits(X))
      assert.is_true(map:quantization_error(X) < 1)
    end
    local narrow = gb.som.new { rows = 1, cols = 2, dim = 1, dtype = "float32" }
    h.fails('make the map with dtype = "float64"', narrow.train, narrow, X)
    h.fails("float32 cannot tell apart", gb.knn.search, X, nil, 1, { dtype = "float32" })
    local far_apart = gb.som.new({ rows = 2, cols = 2, dim = 2 }):train(gb.randint(0, 1 << 40, { 50, 2 }))
    assert.equal("float32", far_apart.weights:dtype())
    assert.equal(1, #far_apart:winners(gb.randint(1 << 39, 1 << 40, { 1, 2 })))
  end)
end)

h.each_device("sums of float32 rows past its range", function()
  it("do not overflow in k-means or in a map", function()
    local X = gb.tensor { { 3e38 }, { 3e38 }, { 3e38 }, { 1e38 }, { 1e38 } }
    h.close({ 1e38, 3e38 }, gb.kmeans(X, 2).centers:flatten():sort(), 1e-6)
    for _, missing in ipairs { "error", "ignore" } do
      local map = gb.som.new({ rows = 1, cols = 2, dim = 1, missing = missing }):train(X, { sigma = 0.01 })
      h.close({ 1e38, 3e38 }, map.weights:flatten():sort(), 1e-6)
    end
  end)
end)

h.each_device("a type that cannot hold the result", function()
  it("is refused", function()
    local function refused(dtype, f, ...)
      local arguments = table.pack(...)
      arguments[arguments.n + 1] = { dtype = dtype }
      h.fails("must be in the range of " .. dtype, f, table.unpack(arguments, 1, arguments.n + 1))
    end
    refused("uint8", gb.randperm, 300)
    refused("bool", gb.randperm, 2)
    refused("float32", gb.randperm, (1 << 24) + 1)
    refused("bool", gb.randint, 0, 2, 5)
    refused("float32", gb.randint, 1700000000, 1700000009, 5)
    refused("float64", gb.randint, 0, (1 << 53) + 1, 5)
    refused("uint8", gb.range, 1, 256, 1)
    refused("uint8", gb.range, 5, -1, -1)
    refused("int32", gb.range, 0, 1 << 32, 1 << 30)
    refused("float32", gb.range, 1700000000, 1700000009, 1)
    refused("uint8", gb.linspace, 0, 300, 4)
  end)

  it("is not confused with one that just can", function()
    h.close(gb.range(1, 255), gb.randperm(255, { dtype = "uint8" }):sort())
    h.close({ 55, 155, 255 }, gb.range(55, 300, 100, { dtype = "uint8" }))
    h.close({ 0, 5e8, 1e9 }, gb.range(0, 1e9, 5e8))
    h.close({ 0, 127, 255 }, gb.linspace(0, 255, 3, { dtype = "uint8" }))
    h.close({ 1 << 53 }, gb.randint(1 << 53, 1 << 53, 1, F64))
    h.close({}, gb.range(300, 1, 1, { dtype = "uint8" }))
  end)
end)
