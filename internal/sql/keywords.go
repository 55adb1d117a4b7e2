package sql

// reserved reports whether a word needs quotes to be a name. After AS or a dot, any word will do.
func reserved(word string) bool {
	switch word {
	case "ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "ASYMMETRIC", "BETWEEN", "BOTH", "CASE", "CAST", "COLLATE",
		"CREATE", "CROSS", "DESC", "DISTINCT", "ELSE", "END", "EXCEPT", "FALSE", "FETCH", "FOR", "FROM", "FULL",
		"GROUP", "HAVING", "ILIKE", "IN", "INNER", "INTERSECT", "INTO", "IS", "ISNULL", "JOIN", "LATERAL",
		"LEADING", "LEFT", "LIKE", "LIMIT", "NATURAL", "NOT", "NOTNULL", "NULL", "OFFSET", "ON", "OR", "ORDER",
		"OUTER", "PIVOT", "QUALIFY", "RIGHT", "SELECT", "SIMILAR", "SOME", "SYMMETRIC", "TABLE", "TABLESAMPLE",
		"THEN", "TO", "TRAILING", "TRUE", "UNION", "UNPIVOT", "USING", "WHEN", "WHERE", "WINDOW", "WITH":
		return true
	}
	return false
}

// What other dialects have and this one lacks, listed so that an error can name it.
var (
	otherStatements = []string{
		"ALTER", "ATTACH", "BEGIN", "CALL", "COMMIT", "DELETE", "EXECUTE", "EXPORT", "GRANT", "INSERT", "INSTALL",
		"LOAD", "MERGE", "PRAGMA", "PREPARE", "ROLLBACK", "TRUNCATE", "UPDATE", "USE", "VACUUM",
	}
	otherObjects   = []string{"DATABASE", "FUNCTION", "INDEX", "MACRO", "MATERIALIZED", "SCHEMA", "SECRET", "SEQUENCE", "TYPE"}
	otherOperators = []string{"~*", "!~*", "~~~", "@", "#"}
)
