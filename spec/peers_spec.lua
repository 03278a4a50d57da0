-- Agreement with SciPy, scikit-learn and MiniSom, where they are installed.
local gb = require "gibbous"
local h = require "spec.support.helpers"

if h.with_python("scipy, sklearn", "SciPy and scikit-learn #process") then
  h.each_device("SciPy and scikit-learn #process", function()
    local path = h.temporary_folder()

    it("give the same statistics", function()
      local X = (gb.randn(200, 5, h.F64):matmul(gb.rand(5, 5, h.F64)) * 4):round_() + 1000
      local x, y = X[{ {}, 1 }], X[{ {}, 2 }]
      local peer = h.python(
        path,
        { X = X },
        [[
from scipy import signal, stats
from sklearn.decomposition import PCA
test, pca = stats.pearsonr(X[:12, 0], X[:12, 1]), PCA(3).fit(X)
out.update(test=[*test, *test.confidence_interval()], spearman=stats.spearmanr(X)[0], pearson=np.corrcoef(X.T),
           cov=np.cov(X.T), lags=signal.correlate(X[:, 1], X[:, 0], method="direct")[196:203], z=stats.zscore(X),
           variance=pca.explained_variance_, axes=abs(pca.components_), quartile=np.quantile(X, 0.25, axis=0))]]
      )
      local test, pca = gb.stats.pearson_test(x[{ { 1, 12 } }], y[{ { 1, 12 } }]), gb.stats.pca(X, 3)
      for name, ours in pairs {
        test = { test.r, test.p, test.low, test.high },
        spearman = gb.corrcoef(X, { method = "spearman" }),
        pearson = gb.corrcoef(X),
        cov = gb.cov(X),
        lags = gb.xcorr(x, y, 3),
        z = gb.stats.standardize(X),
        variance = pca.variance,
        axes = pca.components:abs(),
        quartile = gb.stats.describe(X).q25,
      } do
        h.close(peer[name], ours, 1e-9, 0.1, name)
      end
    end)

    it("give the same neighbours, predictions and clusters", function()
      local X, Q, labels = gb.randn(400, 6, h.F64), gb.randn(50, 6, h.F64), gb.randint(0, 3, 400)
      local peer = h.python(
        path,
        { X = X, Q = Q, labels = labels },
        [[
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
for metric in ("euclidean", "cosine", "manhattan", "chebyshev"):
    for weights in ("uniform", "distance"):
        vote = KNeighborsClassifier(6, metric=metric, weights=weights).fit(X, labels)
        mean = KNeighborsRegressor(6, metric=metric, weights=weights).fit(X, X[:, 0])
        out[metric + weights] = np.r_[vote.predict(Q), mean.predict(Q), np.ravel(vote.kneighbors(Q))]
    out[metric] = cdist(Q, X, metric.replace("manhattan", "cityblock"))
means = KMeans(4, init=X[:4], n_init=1, tol=0).fit(X)
out["means"] = np.r_[means.cluster_centers_.ravel(), means.labels_ + 1, means.inertia_] ]]
      )
      for _, metric in ipairs { "euclidean", "cosine", "manhattan", "chebyshev" } do
        for _, weights in ipairs { "uniform", "distance" } do
          local vote = gb.knn.new({ k = 6, metric = metric, weights = weights }):fit(X, labels)
          local mean =
            gb.knn.new({ k = 6, metric = metric, weights = weights, task = "regress" }):fit(X, X[{ {}, 1 }])
          local distances, rows = vote:kneighbors(Q)
          h.close(peer[metric .. weights], { vote:predict(Q), mean:predict(Q), distances, rows - 1 }, 1e-11)
        end
        h.close(peer[metric], gb.cdist(Q, X, { metric = metric }), 1e-13)
      end
      local means = gb.kmeans(X, 4, { init = X[{ { 1, 4 } }] })
      h.close(peer.means, { means.centers, means.labels, means.inertia }, 1e-12)
    end)
  end)
end

if h.with_python("minisom, sklearn", "MiniSom #process") then
  h.each_device("MiniSom #process", function()
    local path = h.temporary_folder()
    local DATA = {
      ["the 8 x 8 digits"] = function()
        return h.python(
          path,
          { none = gb.zeros(1) },
          "import sklearn.datasets as d\nout['X'] = d.load_digits().data"
        ).X
      end,
      ["Fashion-MNIST"] = function()
        return gb.load(h.fashion .. "/t10k-images-idx3-ubyte.gz", h.F64):reshape(-1, 784)[{ { 1, 1500 } }] / 255
      end,
    }
    if not h.with(h.read(h.fashion .. "/t10k-labels-idx1-ubyte.gz"), "Fashion-MNIST", "learns the same map") then
      DATA["Fashion-MNIST"] = nil
    end
    for name, load in pairs(DATA) do
      it(
        "learns the same map of " .. name .. ", with the same errors, from the same start and schedules",
        function()
          local X = load()
          local map = gb.som.new({ rows = 8, cols = 8, dim = X:size(2), dtype = "float64" }):init(X)
          local peer = h.python(
            path,
            { X = X, start = map.weights },
            [[
from minisom import MiniSom
som = MiniSom(8, 8, X.shape[1], sigma=3, learning_rate=0.5)
som.get_weights()[:] = start.reshape(8, 8, -1)
som.train(X, 2 * len(X))
out.update(weights=som.get_weights(), errors=[som.quantization_error(X), som.topographic_error(X)])]]
          )
          local t = gb.range(0, 2 * #X - 1)
          local decay = 1 / (1 + t:to "float64" / #X)
          map:online_steps(X, { order = t % #X + 1, rate = 0.5 * decay, sigma = 3 * decay })
          h.close(peer.weights, map.weights, 1e-12)
          h.close(peer.errors, { map:quantization_error(X), map:topographic_error(X) }, 1e-7)

          local batch = gb.som.new({ rows = 8, cols = 8, dim = X:size(2) }):train(X, { sigma = { 3, 1 } })
          assert.is_true(batch:quantization_error(X) <= peer.errors[1])
          assert.is_true(batch:topographic_error(X) <= peer.errors[2])
        end
      )
    end
  end)
end
