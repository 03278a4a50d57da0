local catalog = require "gibbous.help.catalog"
local core = require "gibbous.core"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local lfs = require "lfs"

local all = catalog.embedded()

-- Returns what f writes to standard output.
local function captured(f, ...)
  local stdout, output, file = io.stdout, io.output(), io.tmpfile()
  io.stdout = io.output(file) -- luacheck: ignore
  local ok, message = pcall(f, ...)
  io.stdout = stdout -- luacheck: ignore
  io.output(output)
  file:seek "set"
  local text = file:read "a"
  file:close()
  return ok and text or error(message, 0)
end

-- The same marks and words, and numbers to the six digits that an example shows, less one for rounding.
local function check_printed(expected, printed, context)
  local function parts(text)
    local numbers = {}
    local frame = text:gsub("%[%w+ %S+ on %S+%]", ""):gsub("%-?%d[%d.e+-]*", function(number)
      numbers[#numbers + 1] = tonumber(number)
      return "#"
    end)
    return frame:gsub("%s", ""), numbers
  end
  local expected_frame, expected_numbers = parts(expected)
  local frame, numbers = parts(printed)
  assert.equal(expected_frame, frame, context)
  h.close(expected_numbers, numbers, 1e-5, 1, context)
end

local function run_example(code, name)
  local printed = {}
  local function remember(...)
    local values = table.pack(...)
    for i = 1, values.n do
      values[i] = tostring(values[i])
    end
    printed[debug.getinfo(2, "l").currentline] = table.concat(values, " ")
  end
  captured(assert(load(code, "=" .. name, "t", setmetatable({ gb = gb, print = remember }, { __index = _G }))))
  gb.synchronize()
  local number = 0
  for line in (code .. "\n"):gmatch "(.-)\n" do
    number = number + 1
    local expected = line:match "%-%-> (.*)"
    if expected then
      check_printed(expected, assert(printed[number], name), name)
    end
  end
end

h.each_device("the examples", function(device)
  local path, home = h.temporary_folder(), assert(lfs.currentdir())
  after_each(function()
    lfs.chdir(home)
  end)

  for _, topic in ipairs(all.topics) do
    it("of " .. topic.name .. " run, and print what they say", function()
      for i, entry in ipairs(topic.functions) do
        local folder = path(topic.name .. i)
        assert(lfs.mkdir(folder) and lfs.chdir(folder))
        gb.set_device(device)
        run_example(assert(entry.example, entry.name .. " has no example"), entry.name)
      end
    end)
  end

  it("of the basics run", function()
    run_example(assert(h.read("docs/basics.md"):match "```lua\n(.-)```"), "basics.md")
  end)
end)

describe("the definitions", function()
  it("have an entry for every public function, and a function for every entry", function()
    local public = {}
    local function walk(prefix, namespace)
      for name, value in pairs(namespace) do
        if type(value) == "table" then
          walk(prefix .. name .. ".", value)
        elseif type(value) == "function" then
          public[prefix .. name] = true
        end
      end
    end
    walk("gb.", gb)
    local explain = gb.fuse(print).explain
    for _, name in pairs(core.names()) do -- the methods of every model
      public[name] = public[name] or name:find "^gb[%w_.]*:[%w_]+$" and true
    end
    assert.is_true(public[core.names()[explain]] and public["gb.som:train"] and public["gb.knn:fit"])
    local wrong = {}
    for name in pairs(public) do
      wrong[#wrong + 1] = not all.functions[name] and name .. " has no entry" or nil
    end
    for name, entry in pairs(all.functions) do
      wrong[#wrong + 1] = not public[name] and name .. " is no function" or nil
      wrong[#wrong + 1] = entry.text == "" and name .. " has no description" or nil
    end
    table.sort(wrong)
    assert.equal("", table.concat(wrong, "\n"))
  end)

  it("are parsed into types, remarks and examples", function()
    local source = table.concat({
      "---@meta\n-- Title\n--\n-- Words.\n",
      "---@class gibbous.Thing\n---@field size integer how big\nlocal Thing = {}\n",
      "---Does it. Well.\n---\n---```lua\n---print(1)\n---```",
      '---@param f fun(a: integer, b?: {x: "a b"}): integer | nil a remark\n---  that goes on',
      "---@param options? table<string, any>\n---@return gibbous.Tensor # the result",
      "function Thing:work(f, options) end",
    }, "\n")
    local parsed = catalog.new { things = source }
    local topic, entry = parsed.topics[1], parsed.functions["gb.thing:work"]
    assert.same({ "Title", "Words.", "size" }, { topic.title, topic.text, topic.classes[1].fields[1].name })
    assert.same({ "Does it.", "print(1)" }, { catalog.summary(entry), entry.example })
    assert.equal("Thing:work(f, options?) → Tensor", catalog.signature(entry))
    assert.equal('fun(a: integer, b?: {x: "a b"}): integer | nil', entry.parameters[1].type)
    assert.same({ "a remark that goes on", "the result" }, { entry.parameters[1].text, entry.results[1].text })
  end)
end)

describe("gb.help", function()
  local function help(subject)
    return captured(gb.help, subject)
  end

  it("gives the signature, formula and example of a function or its name", function()
    local text = help(gb.sigmoid)
    for _, part in ipairs {
      "gb.sigmoid(x, temperature?, options?)",
      "1/(1 + e^(−x/temperature))",
      "x:sigmoid()",
    } do
      assert.truthy(text:find(part, 1, true), part)
    end
    for _, name in ipairs { "sigmoid", "gb.sigmoid", "x:sigmoid", "sigmoid()" } do
      assert.equal(text, help(name))
    end
  end)

  it("spells out aliases and classes of options", function()
    assert.truthy(help(gb.var):find "axes +integer|integer%[%]: all\n.*\n +ddof .*\n +keepdims ")
  end)

  it("finds the methods of models, and lists their options", function()
    local map = gb.som.new { rows = 1, cols = 2, dim = 1 }
    local text = help(map.train)
    assert.truthy(text:find "^Som:train%(X, options%?%).*\n +on_epoch ")
    for _, name in ipairs { "train", "map:train", "Som:train", "gb.som:train" } do
      assert.equal(text, help(name))
    end
    assert.equal(help "som", help(map))
    assert.equal(help "som", help(gb.som))
    assert.truthy(help("new"):find "gb%.knn%.new.*gb%.som%.new")
  end)

  it("lists the topics, and shows every one and every function", function()
    local overview = help()
    for _, topic in ipairs(all.topics) do
      assert.truthy(overview:find(topic.title, 1, true), topic.name)
      assert.truthy(help(topic.name):find(topic.name, 1, true) or help(topic.name):find(topic.title, 1, true))
    end
    for _, entry in pairs(all.functions) do
      assert.equal(1, (help(entry.key):find(entry.name .. "(", 1, true)), entry.key)
    end
  end)

  it("suggests near names for a wrong one", function()
    h.fails("did you mean gb.softmax", gb.help, "sofmax")
    h.fails("did you mean gb.mean", gb.help, "gb.maen")
    h.fails("gb.cov", gb.help, "covariance")
    h.fails("gb.help() lists the topics", gb.help, ("%[z"):rep(1e5))
    h.fails("the subject must be a function or an object of gibbous, or a name, got a function", gb.help, print)
    h.fails("got 3", gb.help, 3)
  end)
end)
