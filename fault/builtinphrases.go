package fault

// builtinPhrases are the field messages of the JSON reader.
var builtinPhrases = []wording{
	words("Must be true or false.", "Должно быть true или false.", "Має бути true або false."),
	words("Must be an integer.", "Должно быть целым числом.", "Має бути цілим числом."),
	words("Must be an integer, with no fraction or exponent.", "Должно быть целым числом, без дробной части и экспоненты.", "Має бути цілим числом, без дробової частини та експоненти."),
	words("Must be a number.", "Должно быть числом.", "Має бути числом."),
	words("Must be a string.", "Должно быть строкой.", "Має бути рядком."),
	words("Must be a base64 string.", "Должно быть строкой base64.", "Має бути рядком base64."),
	words("Must be an array.", "Должно быть массивом.", "Має бути масивом."),
	words("Must be an array of length {length}.", "Должно быть массивом длины {length}.", "Має бути масивом довжини {length}."),
	words("Must be an object.", "Должно быть объектом.", "Має бути об’єктом."),
	words("Must not be null.", "Не может быть null.", "Не може бути null."),
	words("Must be between {min} and {max}.", "Должно быть от {min} до {max}.", "Має бути від {min} до {max}."),
	words("Must be valid UTF-8 text.", "Должно быть корректным текстом в UTF-8.", "Має бути коректним текстом у UTF-8."),
	words("Must be valid base64.", "Должно быть корректным значением base64.", "Має бути коректним значенням base64."),
	words("Must be an RFC 3339 date and time.", "Должно быть датой и временем в формате RFC 3339.", "Має бути датою й часом у форматі RFC 3339."),
	words("This number is too far from zero.", "Число слишком велико по модулю.", "Число завелике за модулем."),
	words("This value is not valid.", "Недопустимое значение.", "Неприпустиме значення."),
	words("This key is not valid.", "Недопустимый ключ.", "Неприпустимий ключ."),
	words("Must not be given more than once.", "Указано более одного раза.", "Указано більше одного разу."),
	words("The body is empty.", "Тело запроса пусто.", "Тіло запиту порожнє."),
	words("The body must not be null.", "Тело запроса не может быть null.", "Тіло запиту не може бути null."),
	words("The JSON must not nest more than {depth} levels deep.", "Глубина вложенности JSON не должна превышать {depth}.", "Глибина вкладеності JSON не має перевищувати {depth}."),
	words("The JSON is malformed at line {line}, column {column}.", "Ошибка в JSON: строка {line}, столбец {column}.", "Помилка в JSON: рядок {line}, стовпець {column}."),
	words("The JSON ends too early, at line {line}, column {column}.", "JSON обрывается: строка {line}, столбец {column}.", "JSON обривається: рядок {line}, стовпець {column}."),
	words("Unexpected data follows the JSON at line {line}, column {column}.", "Лишние данные после JSON: строка {line}, столбец {column}.", "Зайві дані після JSON: рядок {line}, стовпець {column}."),
}
