-- Correlates the columns of a table. Each pair uses the rows where both are present.
package.path = (arg[0]:match ".*/" or "") .. "?.lua;" .. package.path
local cli = require "support.cli"
local dataset = require "support.dataset"
local gb = require "gibbous"

local MOST_GROUPS = 100

local parser = cli.parser(
  "Lists the pairs of columns that are most strongly correlated, with a two-sided test of each.",
  "gibbous correlate.lua survey.csv --exclude id --plot r.png"
)
dataset.add_options(parser, "--by", "Correlate each group of rows by itself; this column gives the groups.")
parser:option("--method", "Spearman's correlates the ranks.", "pearson"):choices { "pearson", "spearman" }
parser:option("--with", "List only the pairs that have this column.")
parser:option("--top", "How many pairs to list.", "20"):convert(cli.whole("--top", 1))
cli.add_outputs(parser, "Save the whole matrix.", "Draw the matrix; or, of two columns, their points.")

---@param X gibbous.Tensor
---@param pair integer[]
---@param method string
---@return table cells r, n, p and, for Pearson's, the interval
local function test(X, pair, method)
  local both = X:index_select(pair, 2):to "float64"
  both = both[~both:has_nan(2)]
  both = method == "spearman" and both:rankdata(1) or both
  local result = gb.stats.pearson_test(both[{ {}, 1 }], both[{ {}, 2 }])
  local interval = method == "pearson" and ("%.3f to %.3f"):format(result.low, result.high) or nil
  return {
    ("%.4f"):format(result.r),
    #both,
    result.p < 1e-300 and "<1e-300" or ("%.3g"):format(result.p),
    interval,
  }
end

---@param X gibbous.Tensor
---@param Y? gibbous.Tensor
---@param method string
---@return gibbous.Tensor
local function correlations(X, Y, method)
  if #X < 2 then
    return gb.full({ X:size(2), (Y or X):size(2) }, 0 / 0, { dtype = "float64" })
  end
  return gb.corrcoef(X:to "float64", Y and Y:to "float64", { method = method, nan = "pairwise" })
end

---@param data Dataset
---@param name string a column's, or its number
---@return integer
local function column_called(data, name)
  local named, j = pcall(dataset.position, data.names, name, "")
  return named and j or dataset.position(data.names, math.tointeger(tonumber(name)) or name, "the selection")
end

---@param data Dataset
---@param r gibbous.Tensor rows of the matrix
---@param wanted gibbous.Tensor which of their entries to list
---@param before integer rows of the matrix above those
---@param options table
local function list_pairs(data, r, wanted, before, options)
  local usable = wanted & ~r:isnan()
  local candidates, order = usable:nonzero(), r[usable]:abs():argsort { descending = true }
  candidates[{ {}, 1 }]:add_(before)
  local rows = { { "column", "column", "r", "n", "p", options.method == "pearson" and "95% interval" or nil } }
  for _, pair in ipairs(candidates[order[{ { 1, options.top } }]]:totable()) do
    rows[#rows + 1] =
      { data.names[pair[1]], data.names[pair[2]], table.unpack(test(data.X, pair, options.method)) }
  end
  if #rows > 1 then
    cli.table(rows, 2)
  end
  if #order > options.top then
    cli.say("the strongest %d of %d pairs; --top lists more", options.top, #order)
  end
  if wanted:sum() > #order then
    cli.say(
      "no r for %s: a column is constant, or too few rows have both",
      cli.count(wanted:sum() - #order, "pair")
    )
  end
end

---@param data Dataset
---@param options table
---@return gibbous.Tensor? matrix unless nothing needs all of it
local function correlate(data, options)
  local X, d = data.X, #data.names
  if not options.with then
    local r = correlations(X, nil, options.method)
    list_pairs(data, r, gb.ones_like(r):triu(1):gt(0), 0, options)
    return r
  end
  local j = column_called(data, options.with)
  local row = correlations(X[{ {}, { j, j } }], X, options.method)
  list_pairs(data, row, gb.range(1, d):ne(j):unsqueeze(1), j - 1, options)
  return (options.out or options.plot or options.show) and correlations(X, nil, options.method) or nil
end

cli.run(parser, function(options)
  local data = dataset.read(options)
  local d, matrices, classes, groups = #data.names, {}, nil, nil
  if d < 2 or #data.X < 2 then
    cli.fail("needs at least 2 rows and 2 columns of numbers, got %d and %d", #data.X, d)
  elseif data.label then
    classes, groups = dataset.classes(data.label)
    if #groups > MOST_GROUPS or #groups == 0 then
      cli.fail("--by must give 1 to %d groups, got %d", MOST_GROUPS, #groups)
    elseif d > 2 and (options.plot or options.show) then
      cli.fail "with --by, a plot takes two columns; choose them with --columns"
    elseif classes:has_nan() then
      cli.say("left out, with no %s: %s", data.label.name, cli.count(classes:isnan():sum(), "row"))
    end
    for class, name in ipairs(groups) do
      print()
      cli.say("%s = %s", data.label.name, name)
      matrices[class] = correlate(dataset.subset(data, classes:eq(class)), options)
    end
  else
    matrices[1] = correlate(data, options)
  end

  if options.out then
    local r = gb.cat(matrices)
    local index = gb.range(0, #r - 1)
    local label, columns = data.label, {}
    if label then
      local group = label.values[~label.values:isnan()]:unique()[index // d + 1]
      columns[1] = { label.name, group, label.categories }
    end
    table.insert(columns, { "column", index % d + 1, data.names })
    for j, name in ipairs(data.names) do
      table.insert(columns, { name, r[{ {}, j }] })
    end
    cli.save(options.out, columns)
  end
  cli.plot(options, function(file)
    if d == 2 then
      gb.plot.scatter(
        data.X,
        { xlabel = data.names[1], ylabel = data.names[2], labels = classes, names = groups, file = file }
      )
    else
      gb.plot.heatmap(matrices[1], {
        title = options.method == "pearson" and "Pearson's r" or "Spearman's r",
        labels = data.names,
        colormap = "coolwarm",
        limits = { -1, 1 },
        annotate = d <= 20,
        file = file,
      })
    end
  end)
end)
