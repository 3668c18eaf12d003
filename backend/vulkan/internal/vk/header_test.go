package vk

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// sources are the files that mirror the header, with a stand-in for the types that they take from others.
func sources(t *testing.T, files *token.FileSet) (parsed []*ast.File) {
	for name, text := range map[string]any{
		"constants.go": nil, "properties.go": nil, "structures.go": nil, "rest.go": "package vk; type Kind uint32; type result int32",
	} {
		file, err := parser.ParseFile(files, name, text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, file)
	}
	return parsed
}

type onlyUnsafe struct{}

func (onlyUnsafe) Import(string) (*types.Package, error) { return types.Unsafe, nil }

// layoutClaims returns C expressions that hold if a Go structure is laid out as the named one.
func layoutClaims(name string, structure *types.Struct) []string {
	sizes := types.SizesFor("gc", "amd64")
	claims := []string{fmt.Sprintf("sizeof(%s) == %d", name, sizes.Sizeof(structure))}
	fields := slices.Collect(structure.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		field := fields[i].Name()
		if field == "Range" { // the C name is a keyword of Go
			field = "range"
		}
		if field != "_" && field != "header" {
			claims = append(claims, fmt.Sprintf("offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d", name, field, offset, sizes.Sizeof(fields[i].Type())))
		}
	}
	return claims
}

func TestMirrorsMatchTheHeader(t *testing.T) {
	include := os.Getenv("WHISPER_TEST_VULKAN_HEADERS")
	if include == "" {
		t.Skip("needs WHISPER_TEST_VULKAN_HEADERS, which make lavapipe sets")
	}
	files := token.NewFileSet()
	parsed := sources(t, files)
	checked, err := (&types.Config{Importer: onlyUnsafe{}}).Check("vk", files, parsed, nil)
	if err != nil {
		t.Fatal(err)
	}
	var claims []string
	for _, file := range parsed {
		ast.Inspect(file, func(node ast.Node) bool {
			if value, ok := node.(*ast.ValueSpec); ok && value.Comment != nil {
				claims = append(claims, fmt.Sprint(strings.TrimSpace(value.Comment.Text()), " == ", checked.Scope().Lookup(value.Names[0].Name).(*types.Const).Val()))
			}
			if d, ok := node.(*ast.GenDecl); ok && strings.HasPrefix(d.Doc.Text(), "Vk") {
				structure := checked.Scope().Lookup(d.Specs[0].(*ast.TypeSpec).Name.Name).Type().Underlying().(*types.Struct)
				claims = append(claims, layoutClaims(strings.TrimSpace(d.Doc.Text()), structure)...)
			}
			return true
		})
	}
	if len(claims) < 200 {
		t.Fatalf("only %d claims were found", len(claims))
	}
	program := []string{"#include <stddef.h>", "#include <vulkan/vulkan_core.h>"}
	for _, claim := range claims {
		program = append(program, fmt.Sprintf("_Static_assert(%s, %[1]q);", claim))
	}
	compiler := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-I", include, "-x", "c", "-")
	compiler.Stdin = strings.NewReader(strings.Join(program, "\n"))
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
