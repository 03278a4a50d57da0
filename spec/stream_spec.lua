local gb = require "gibbous"
local h = require "spec.support.helpers"

local LIMIT = 1 << 21

h.each_device("a memory limit", function(device)
  after_each(function()
    gb.set_memory_limit(nil)
  end)

  it("refuses what would pass it, and collects garbage to stay within it", function()
    gb.set_memory_limit(8 * LIMIT)
    assert.equal(8 * LIMIT, gb.memory_limit(device))
    h.fails("raise gb.set_memory_limit", gb.ones, 4 * LIMIT)
    for size = 1, 40 do
      assert.equal(size * 30000, gb.ones(size * 30000):sum())
      assert.is_true(gb.memory_info().in_use + gb.memory_info().cached <= 8 * LIMIT)
    end
    gb.set_memory_limit(nil)
    assert.same({ gb.memory_info().total, 4 * LIMIT }, { gb.memory_limit(), gb.ones(4 * LIMIT):sum() })
  end)

  it("collects garbage to make room for an empty result too", function()
    local nothing = gb.zeros(0)
    for _, make in ipairs { nothing.exp, nothing.cumsum } do
      local filling = { gb.ones(LIMIT) }
      collectgarbage()
      gb.set_memory_limit(gb.memory_info().in_use)
      filling[1] = nil
      assert.same({ 0, 0 }, { #filling, #make(nothing) })
      gb.set_memory_limit(nil)
    end
  end)

  it("must be a size that holds what is in use", function()
    local held = gb.ones(LIMIT)
    h.fails("free tensors first", gb.set_memory_limit, LIMIT)
    h.fails("at least 2^20", gb.set_memory_limit, 8)
    h.fails("bytes must be", gb.set_memory_limit, "8G")
    assert.same({ gb.memory_info().total, LIMIT }, { gb.memory_limit(), held:sum() })
  end)
end)

h.each_device("a mapped file of ten times the memory limit", function(device)
  local path, there, HOST = h.temporary_folder(), { device = device }, { device = "cpu" }

  local function file(name, x)
    gb.save(path(name), x)
    return gb.load(path(name), { mmap = true })
  end

  local function blobs(n, d)
    return (gb.randn(n, d) + gb.randint(1, 4, { n, 1 }) * gb.randn(d)):add_(100)
  end

  -- `run` gives the same numbers for the file under the limit as for a copy on the device without one.
  local function same_streamed(X, tolerance, run)
    local function numbers(rows)
      gb.manual_seed(5)
      return h.flat { run(rows) }
    end
    local expected = numbers(X:to(device):clone())
    gb.set_memory_limit(LIMIT)
    finally(function()
      gb.set_memory_limit(nil)
    end)
    h.close(expected, numbers(X), tolerance)
    gb.set_memory_limit(nil)
  end

  it("gives the same covariance and correlation", function()
    local X = file("a.npy", blobs(10 * LIMIT // 256 + 7, 64):index_add_({ 2 }, 1e4, 2):to "cpu")
    same_streamed(X, 1e-7, function(rows)
      return gb.corrcoef(rows, there), gb.cov(rows, there), gb.cov(rows[{ {}, { 1, 5 } }], rows, there)
    end)
  end)

  it("is read piece by piece, each once #kernels", function()
    local X = file("k.npy", gb.range(1, 34000):reshape(-1, 2):to "float64")
    same_streamed(X, 1e-12, function(rows)
      return gb.cov(rows, there)
    end)
  end)

  it("keeps constants and missing values exact from piece to piece", function()
    local X = blobs(40000, 6):to "float64" * 1e-3 + 1e6
    X[{ {}, 2 }], X[{ { 1, 30000 }, 3 }], X[{ { 1, -1, 3 }, 4 }] = 0.1, h.NAN, h.NAN
    X[{ { 30001, -1 }, 5 }] = 0.3 -- constant wherever column 3 is present
    X = file("b.npy", X)
    same_streamed(X, 1e-11, function(rows)
      local pairwise = gb.corrcoef(rows, { nan = "pairwise", device = device })
      assert.same({ true, true, false }, pairwise[3]:isnan()[gb.tensor({ 2, 5, 4 }, h.I64)]:totable())
      return pairwise,
        gb.corrcoef(rows, there),
        gb.cov(rows[{ {}, { 1, 4 } }], { nan = "pairwise", device = device }) * 1e6
    end)
  end)

  it("gives exactly the same neighbours and votes", function()
    local X = file("c.npy", gb.randint(0, 2, { 10 * LIMIT // 512, 128 }):to "float32")
    local labels = file("labels.npy", gb.randint(1, 3, #X):to "int32")
    local Q = file("q.npy", gb.randint(0, 2, { 9, 128 }):to "uint8")
    for _, metric in ipairs { "euclidean", "chebyshev" } do
      same_streamed(X, 0, function(rows)
        local model <close> = gb.knn.new({ k = 4, metric = metric, device = device }):fit(rows, labels)
        return model:predict(Q), model:kneighbors(Q, 300)
      end)
    end
    assert.equal(128, #X[1]) -- freeing the model left the file's tensor alone
  end)

  it("may be the queries too, or a tensor in the host's memory", function()
    local X = gb.randint(1, 3, { 2600, 64 }):to "float32"
    X[{ { 2000, 2010 } }] = X[7]
    X = file("d.npy", X)
    for _, metric in ipairs { "euclidean", "cosine" } do
      same_streamed(X, 0, function(rows)
        local options = { metric = metric, device = device }
        local some = rows[{ { 1, metric == "cosine" and 500 or -1 } }]
        return { gb.knn.search(some, nil, 2, options) }, gb.knn.search(rows[{ { 1, 50 } }], some, 1, options)
      end)
    end
    if device ~= "cpu" then
      same_streamed(X:clone(), 0, function(rows)
        return gb.knn.search(rows, X[{ { 1, 20 } }], 3, there)
      end)
    end
  end)

  it("gives the same clusters", function()
    same_streamed(file("e.npy", blobs(10 * LIMIT // 2048, 256):to "float64"), 1e-11, function(rows)
      local found = gb.kmeans(rows, 3, { device = device, iterations = 4 })
      return found.centers, found.labels, found.inertia, found.iterations
    end)
  end)

  it("gives the same maps and views of them", function()
    local X = blobs(10 * LIMIT // 2048, 256):to "float64"
    local labels, gappy = gb.randint(1, 3, #X, HOST), X[{ { 1, 1500 } }]:clone()
    gappy[{ { 1, -1, 7 }, { 2, 9 } }] = h.NAN
    X, gappy, labels = file("f.npy", X), file("g.npy", gappy), file("h.npy", labels)
    for method, source in pairs { uniform = X, sample = gappy } do
      same_streamed(source, 1e-11, function(rows)
        local missing = method == "sample" and "ignore" or nil
        local map =
          gb.som.new { rows = 3, cols = 4, dim = 256, dtype = "float64", missing = missing, device = device }
        map:init(rows, { method = method }):train(rows, { epochs = 2 })
        local errors = { map:quantization_error(rows), map:topographic_error(rows) }
        return map.weights,
          errors,
          map:winners(rows),
          map:hits(rows),
          map:label_map(rows, labels[{ { 1, #rows } }])
      end)
    end
  end)

  it("starts a map on its principal axes", function()
    local X = file("i.npy", gb.randn(10 * LIMIT // 12, 3) * gb.tensor { 1, 10, 0.01 })
    gb.set_memory_limit(LIMIT)
    finally(function()
      gb.set_memory_limit(nil)
    end)
    local sheet = gb.som.new({ rows = 3, cols = 5, dim = 3 }):init(X).weights:reshape(3, 5, 3)
    h.close({ 0, 20, 0 }, (sheet[{ 2, 5 }] - sheet[{ 2, 1 }]):abs(), 0.05, 20)
  end)

  it("has its bad rows named, and leaves the model as it was", function()
    local X = blobs(20000, 16)
    X[{ 17000, 3 }] = h.NAN
    X = file("j.npy", X)
    local map, model = gb.som.new { rows = 2, cols = 2, dim = 16 }, gb.knn.new { k = 1, device = device }
    local before = map.weights:clone()
    model:fit(X[{ { 1, 3 } }])
    gb.set_memory_limit(LIMIT)
    finally(function()
      gb.set_memory_limit(nil)
    end)
    h.fails("NaN in row 17000", model.fit, model, X)
    h.fails("NaN in row 17000", gb.kmeans, X, 2, there)
    h.fails("NaN in row 17000", map.train, map, X, there)
    h.fails("NaN in row 17000", map.batch_step, map, X)
    h.close({ before, 0, 2 }, { map.weights, model:kneighbors(X[{ { 2, 2 } }]) })
  end)
end)

if h.with_gpu "a large upload #large" then
  describe("a large upload", function()
    it("arrives whole, and in order with the kernels around it #large", function()
      local x = gb.range(1, (1 << 26) + 3, { device = "cpu" })
      for _ = 1, 2 do
        assert.is_true(x:to(h.gpu):equal(gb.range(1, #x, { device = h.gpu })))
        gb.shutdown()
      end
    end)
  end)
end
