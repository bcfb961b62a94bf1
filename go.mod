module github.com/staunch/staunch

go 1.26
