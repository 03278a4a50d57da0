local gb = require "gibbous"
local h = require "spec.support.helpers"

h.each_device("the guide to learning rules", function(device)
  it("has examples that run, in order", function()
    local examples, printed = {}, {}
    for code in h.read("docs/learning-rules.md"):gmatch "```lua\n(.-)```" do
      examples[#examples + 1] = code
    end
    local function remember(text)
      printed[#printed + 1] = text
    end
    assert(
      load(
        table.concat(examples),
        "=learning-rules.md",
        "t",
        setmetatable({ print = remember }, { __index = _G })
      )
    )()
    assert.equal(2, #printed)
    for _, explanation in ipairs(printed) do -- a CPU leaves so large a product to BLAS
      assert.truthy(explanation:find(device == "cpu" and "^%d+ kernel" or "^1 kernel "), explanation)
    end
  end)
end)

-- A page's ```lua blocks as one chunk, each on the lines where the page has it.
local function examples(page)
  local lines, inside, found = {}, false, false
  for line in h.read(page):gmatch "([^\n]*)\n" do
    local fence = line:match "^%s*```(.*)"
    inside = fence == "lua" or inside and not fence
    found = found or inside
    lines[#lines + 1] = inside and not fence and line or fence and ";" or ""
  end
  return found and table.concat(lines, "\n") or nil
end

h.each_device("the manual #process", function(device)
  local path = h.temporary_folder()

  local function run(name, code)
    local folder = path(name:gsub("/", "-"))
    h.shell("mkdir " .. folder)
    h.write(folder .. "/" .. name:match "[^/]*$", (code:gsub("/usr/share/datasets/fashion%-mnist", h.fashion)))
    local command = "cd %s && %s/bin/gibbous --device %s -l gb=gibbous %s </dev/null"
    local output, status = h.shell(command:format(folder, h.build, device, name:match "[^/]*$"))
    assert.equal(0, status, output)
    return output, folder
  end

  for page in h.shell("ls README.md docs/*.md"):gmatch "[^\n]+" do
    local code = not h.read(page):find "^<!%-%- `make docs` writes" and examples(page)
    if code then
      it("has examples that run, in order, in " .. page, function()
        local _, folder = run(page, code)
        if page == "docs/tutorial.md" then -- and the command that it gives works on the file that it makes
          local arguments = h.read(page):match "```sh\ngibbous scripts/(.-)\n"
          local command = 'scripts=$PWD/scripts; cd %s && %s/bin/gibbous --device %s "$scripts"/%s'
          local output, status = h.shell(command:format(folder, h.build, device, arguments))
          assert.equal(0, status, output)
          assert.truthy(output:find "o cider  x cooking  %+ dessert" and h.read(folder .. "/map.png"), output)
        end
      end)
    end
  end

  it("gives the results that its table for NumPy and Torch7 users shows", function()
    local page = h.read "docs/coming-from.md"
    local setup, checked, others = page:match "```lua\n(.-)```", 0, {}
    for code, rest in page:gmatch "\n| `[^|\n]*|[^|\n]*| `([^|\n]*)` |([^\n]*)" do
      local shown = rest:match "`(.*)`"
      if shown then
        local value = assert(load(setup .. "return " .. code, code, "t", { gb = gb }))()
        local expected = load("return " .. shown)()
        if gb.is_tensor(value) then
          assert.same(gb.tensor(expected):shape(), value:shape(), code)
        end
        h.close(expected, value, 1e-6, 1, code)
        checked = checked + 1
      else
        others[#others + 1] = "local _ = " .. code
      end
    end
    assert.equal(select(2, page:gsub("\n| `[^\n]*|[^\n]*|[^\n]*|", "")), checked + #others)
    run("rows.lua", setup .. table.concat(others, "\n"))
  end)
end)
