local gb = require "gibbous"
local h = require "spec.support.helpers"

h.each_device("a kNN model's graph", function()
  it("lists each point's others by column, and keeps a duplicate as an entry", function()
    local model = gb.knn.new({ k = 2 }):fit(gb.tensor { { 0 }, { 7 }, { 3 }, { 0 } })
    local graph = model:graph()
    assert.same({ 4, 4 }, graph:shape())
    h.close({ 1, 1, 2, 2, 3, 3, 4, 4 }, graph:row_indices())
    h.close({ 3, 4, 1, 3, 1, 4, 1, 3 }, graph:column_indices())
    h.close({ 3, 0, 7, 4, 3, 3, 0, 3 }, graph.values)
    h.close({ 0, 16, 9, 0 }, model:graph(1, { squared = true }).values)
    h.close({ 9, 0, 49, 16, 9, 9, 0, 9 }, model:graph({ squared = true }).values)
    h.fails("gb.knn:graph: k must be in 1..3 (the number of other points), got 4", model.graph, model, 4)
  end)
end)

h.each_device("a radius search", function()
  local function expect(within, distances, found)
    local places = within:nonzero()
    assert.same(within:shape(), found:shape())
    assert.is_true(places[{ {}, 1 }]:equal(found:row_indices():to "int64"))
    assert.is_true(places[{ {}, 2 }]:equal(found:column_indices():to "int64"))
    assert.is_true(distances[within]:to(found:dtype()):equal(found.values))
  end

  it("includes the edge and duplicates, however many points a query has", function()
    local X, Q = gb.randint(0, 9, { 400, 2 }):to "float32", gb.randint(-3, 12, { 600, 2 }):to "float32"
    local model = gb.knn.new():fit(X)
    local distances = (Q:unsqueeze(2):to "float64" - X):sum_squares(3):sqrt()
    for _, r in ipairs { 0, 2, 5, 100 } do
      expect(distances:le(r), distances, model:radius(Q, r))
    end
    distances = (X:unsqueeze(2):to "float64" - X):sum_squares(3):sqrt()
    expect(distances:le(1) & gb.eye(400):eq(0), distances, model:radius(nil, 1))
    model.metric = "inner_product"
    local products = Q:matmul(X:t())
    expect(products:ge(90), products, model:radius(Q, 90))
  end)

  it("takes no queries, and one point", function()
    local model = gb.knn.new():fit(gb.ones(1, 2))
    assert.same({ { 0, 1 }, 0 }, { model:radius(gb.ones(0, 2), 1):shape(), #model:radius(nil, 1).values })
  end)

  it("is the same for points and queries that are streamed", function()
    local path = os.tmpname()
    finally(function()
      gb.set_memory_limit(nil)
      os.remove(path)
    end)
    gb.save(path, gb.randn(9000, 8), { format = "npy" })
    local X, Q = gb.load(path, { format = "npy", mmap = true }), gb.randn(20, 8)
    local function results(metric, r)
      local model <close> = gb.knn.new({ metric = metric, device = gb.device() }):fit(X)
      local found = model:radius(Q, r)
      return h.flat { found:column_indices(), found.values, model:kneighbors(Q) }, model.rows.size
    end
    local distances, products = results("euclidean", 1.8), results("inner_product", 9)
    collectgarbage()
    gb.set_memory_limit(1 << 20)
    local streamed, piece = results("euclidean", 1.8)
    assert.is_true(piece < #X)
    h.close({ distances, products }, { streamed, (results("inner_product", 9)) })
  end)

  it("refuses bad input", function()
    local model, Q = gb.knn.new():fit(gb.eye(2)), gb.zeros(700, 2)
    h.fails("r must be at least 0", model.radius, model, Q, -1)
    h.fails("r must be a finite number", model.radius, model, Q, h.NAN)
    Q[{ 650, 1 }] = h.NAN
    h.fails("gb.knn:radius: Q must hold finite numbers, got NaN in row 650", model.radius, model, Q, 1)
  end)
end)

h.each_device("a kNN model", function()
  local path = h.temporary_folder()

  it("with added points equals one that was fitted to them all", function()
    local X, labels, Q = gb.randn(60, 3), gb.randint(1, 4, 60), gb.randn(9, 3)
    for _, metric in ipairs { "euclidean", "cosine", "inner_product" } do
      local whole, grown = gb.knn.new({ metric = metric }):fit(X, labels), gb.knn.new { metric = metric }
      for _, part in ipairs { { 1, 20 }, { 21, 20 }, { 21, 60 } } do
        grown:add(X[{ part }]:to(part[1] > 1 and "float64" or "float32"), labels[{ part }]):predict(Q)
      end
      assert.equal("float32", grown:kneighbors(Q):dtype())
      h.close({ whole:predict(Q), whole:kneighbors(Q) }, { grown:predict(Q), grown:kneighbors(Q) })
    end
  end)

  it("refuses bad points to add, and is unchanged by them", function()
    local model, two = gb.knn.new({ k = 2 }):fit(gb.eye(2), gb.tensor { 1, 2 }), gb.ones(2)
    h.fails("X must have the 2 columns", model.add, model, gb.ones(2, 3), two)
    h.fails("an infinity in row 2", model.add, model, gb.tensor { { 1, 2 }, { h.INF, 3 } }, two)
    h.fails("X needs them too", model.add, model, gb.eye(2))
    h.fails("labels must be of shape 2", model.add, model, gb.eye(2), gb.ones(3))
    h.fails("NaN in row 1", model.add, model, gb.eye(2), two * h.NAN)
    h.fails("no labels to add to", model.add, gb.knn.new():fit(gb.eye(2)), gb.eye(2), two)
    h.fails("k must be in 1..2", model.kneighbors, model, gb.eye(2), 3)
    h.close({ 1, 2, 2, 1 }, (select(2, model:kneighbors(gb.eye(2)))))
  end)

  it("gives each class's share of the vote", function()
    local X, labels = gb.tensor { { 0 }, { 1 }, { 3 }, { 50 } }, gb.tensor({ 7, -3, 7, 1 << 60 }, h.I64)
    local model = gb.knn.new({ k = 3 }):fit(X, labels)
    local shares, classes = model:predict_proba(gb.tensor { { 1 } })
    assert.same({ -3, 7, 1 << 60 }, classes:totable())
    h.close({ 1 / 3, 2 / 3, 0 }, shares, 1e-7)
    model.weights = "distance"
    h.close({ 1, 0, 0, 0.4, 0.6, 0 }, (model:predict_proba(gb.tensor { { 1 }, { 2 } })), 1e-7)
    assert.same({ 0, 3 }, model:predict_proba(gb.ones(0, 1)):shape())
    model.task = "regress"
    h.fails("has probabilities", model.predict_proba, model)
  end)

  it("refuses what has no meaning for inner products", function()
    local model = gb.knn.new({ k = 1, metric = "inner_product", weights = "distance" }):fit(gb.eye(2), gb.ones(2))
    h.fails("squared is for distances", model.kneighbors, model, { squared = true })
    h.fails('weights = "distance" cannot be used', model.predict, model)
  end)

  it("is searched in a scan as outside it", function()
    local X, Q = gb.randn(50, 3), gb.randn(4, 2, 3)
    for _, metric in ipairs { "euclidean", "inner_product" } do
      local model = gb.knn.new({ k = 2, metric = metric }):fit(X)
      local in_scan = gb.scan(function(queries)
        return (model:kneighbors(queries))
      end, Q)
      h.close(model:kneighbors(Q:reshape(8, 3)), in_scan)
    end
  end)

  it("comes back from its file, and from a checkpoint, as it was", function()
    local X, Q = gb.randint(1, 200, { 30, 3 }), gb.rand(5, 3) * 200
    for _, case in ipairs {
      { { k = 3, metric = "cosine", weights = "distance" }, X:to "uint8", X[{ {}, 1 }]:gt(99) },
      { { metric = "inner_product", task = "regress", dtype = "float32" }, X, gb.randn(30, 2, h.F64) },
      { { k = 1, metric = "chebyshev", device = gb.device() }, X + (1 << 40), X[{ {}, 2 }] + (1 << 60) },
      { {}, X },
    } do
      local model = gb.knn.new(case[1]):fit(case[2], case[3])
      local function state(m)
        local predicted = case[3] and m:predict(Q) or Q
        local settings = { tostring(m), m.weights, m.task, m.dtype, m.device, m:kneighbors(Q):dtype() }
        return { settings, predicted:dtype(), predicted:totable(), h.flat { m:kneighbors(Q) } }
      end
      model:save(path "model.knn")
      gb.save(path "model.npz", model)
      assert.same(state(model), state(gb.knn.load(path "model.knn")))
      assert.same(state(model), state(gb.load(path "model.npz")))
    end
  end)

  local function version_1(metric, rows, columns, last)
    local settings = ("<i8c16c16c16c16BB"):pack(1, metric, "uniform", "classify", "float32", 0, 0)
    local points = ("<c16i8i8ff"):pack("float32", rows, columns, 1, last or 5)
    local labels = ("<c16i8i8i4i4"):pack("int32", 2, -1, 7, 8)
    require("gibbous.core").write_summed(path "1.knn", { "gibbous knn\n\1\0\0\0", settings, points, labels })
    return path "1.knn"
  end

  it("is read from a file of version 1", function()
    h.close({ 8, 7 }, gb.knn.load(version_1("manhattan", 2, 1)):predict(gb.tensor { { 4 }, { 0 } }))
  end)

  it("is not read from a damaged, forged or later file", function()
    local bytes = h.read(version_1("euclidean", 2, 1))
    h.fails("truncated or damaged", gb.knn.load, h.write(path "cut.knn", bytes:sub(1, -2)))
    h.fails("truncated or damaged", gb.knn.load, h.write(path "flipped.knn", (bytes:gsub("\7", "\6"))))
    h.fails("format version 2", gb.knn.load, h.write(path "later.knn", (bytes:gsub("\n\1", "\n\2", 1))))
    local forgeries = { { "hamming", 2, 1 }, { "cosine", 1, 2 }, { "cosine", 2, -1 }, { "cosine", 1 << 62, 4 } }
    for _, forged in ipairs(forgeries) do
      h.fails("truncated or damaged", gb.knn.load, version_1(table.unpack(forged)))
    end
    h.fails("1.knn: the file is damaged: X must hold finite numbers", gb.knn.load, version_1("euclidean", 2, 1, h.NAN))
    h.fails("call fit first", gb.knn.new().save, gb.knn.new(), path "empty.knn")
  end)
end)

h.each_device("gb.cdist #kernels", function()
  local function composed(A, B)
    local gaps = (A:unsqueeze(2):to "float64" - B):abs()
    return { euclidean = gaps:sum_squares(3):sqrt(), manhattan = gaps:sum(3), chebyshev = gaps:max(3) }
  end

  local sizes = { { 1, 1, 1 }, { 3, 70, 5 }, { 70, 3, 17 }, { 65, 33, 130 }, { 2, 3, 300 }, { 600, 530, 2 } }
  for _, size in ipairs(sizes) do
    local m, n, d = table.unpack(size)
    it(("measures %d x %d rows of %d columns, and passes on NaN and infinities"):format(m, n, d), function()
      for dtype, tolerance in pairs { float32 = 1e-7, float64 = 1e-14 } do
        local A, B = gb.randn(m, d, { dtype = dtype }) + 1e4, gb.randn(d, n, { dtype = dtype }):t() + 1e4
        if m > 2 then
          A[{ 1, 1 }], A[{ 2, 1 }], B[{ 2, 1 }] = h.NAN, h.INF, h.INF
        end
        for metric, expected in pairs(composed(A, B)) do
          local found = gb.cdist(A, B, { metric = metric })
          assert.equal(dtype, found:dtype())
          assert.is_true((found:eq(expected) | (found / expected - 1):abs():le(tolerance) & expected:lt(h.INF)
            | found:isnan() & expected:isnan()):all(), metric)
        end
      end
    end)
  end

  it("is the same in a scan, where it is tiled and where it is not", function()
    for _, n in ipairs { 5, 1100 } do
      local A, B = gb.randn(3, 32, 32), gb.randn(n, 32)
      local in_scan = gb.scan(function(rows)
        return gb.cdist(rows, B)
      end, A)
      assert.is_true(gb.allclose(gb.cdist(A:reshape(96, 32), B), in_scan:reshape(96, n)))
    end
  end)
end)

if h.with_python("sklearn", "scikit-learn #process") then
  h.each_device("scikit-learn and NumPy #process", function()
    local path = h.temporary_folder()

    it("give the same graphs, radii, probabilities and products", function()
      local X, Q, labels = gb.randn(300, 4, h.F64), gb.randn(30, 4, h.F64), gb.randint(-1, 2, 300) * 5
      local peer = h.python(
        path,
        { X = X, Q = Q, labels = labels },
        [[
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
for metric in ("euclidean", "cosine", "manhattan", "chebyshev"):
    vote = KNeighborsClassifier(6, metric=metric, weights="distance").fit(X, labels)
    near = NearestNeighbors(metric=metric, radius=0.9).fit(X)
    graphs = [vote.kneighbors_graph(mode="distance")]
    graphs += [near.radius_neighbors_graph(q, mode="distance") for q in (Q, None)]
    out[metric] = np.concatenate([g.toarray() for g in graphs])
    out[metric + "_shares"] = np.r_[vote.predict_proba(Q).ravel(), vote.classes_]
order = np.argsort(-Q @ X.T, axis=1)[:, :7]
out["products"] = np.r_[np.take_along_axis(Q @ X.T, order, 1), order + 1] ]]
      )
      for _, metric in ipairs { "euclidean", "cosine", "manhattan", "chebyshev" } do
        local model = gb.knn.new({ k = 6, metric = metric, weights = "distance" }):fit(X, labels)
        local graphs = gb.sparse.blocks { { model:graph() }, { model:radius(Q, 0.9) }, { model:radius(nil, 0.9) } }
        assert.is_true((peer[metric]:to(gb.device()) - graphs:to_dense()):abs():max() < 1e-12, metric)
        h.close(peer[metric .. "_shares"], { model:predict_proba(Q) }, 1e-11)
      end
      h.close(peer.products, { gb.knn.search(X, Q, 7, { metric = "inner_product" }) }, 1e-13)
    end)
  end)
end
