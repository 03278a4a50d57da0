local h = require "spec.support.helpers"

h.each_device("the guide to learning rules", function()
  it("has examples that run, in order", function()
    local examples, printed = {}, nil
    for code in h.read("docs/learning-rules.md"):gmatch "```lua\n(.-)```" do
      examples[#examples + 1] = code
    end
    local function remember(text)
      printed = text
    end
    assert(
      load(
        table.concat(examples),
        "=learning-rules.md",
        "t",
        setmetatable({ print = remember }, { __index = _G })
      )
    )()
    assert.truthy(printed:find "^1 kernel ")
  end)
end)
